//! Chats in SQLite, which any number of processes may share.

use std::{
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::Result;
use axum::BoxError;
use dsh_mimic::client::{Chat, StaleChat};
use rusqlite::{Connection, OptionalExtension};

const CREATE: &str = "CREATE TABLE IF NOT EXISTS chats
    (name TEXT PRIMARY KEY, json TEXT NOT NULL, revision TEXT NOT NULL)";
const READ: &str = "SELECT json FROM chats WHERE name = ?1";
/// The condition is all the locking that there is: a copy writes only over the revision that it came from.
const WRITE: &str = "INSERT INTO chats VALUES (?1, ?2, ?3)
    ON CONFLICT (name) DO UPDATE SET json = ?2, revision = ?3 WHERE revision = ?4";

#[derive(Clone)]
pub(crate) struct Store(Arc<Mutex<Connection>>);

impl Store {
    pub(crate) fn open(database: &Path) -> Result<Self> {
        let connection = Connection::open(database)?;
        connection.execute(CREATE, ())?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    pub(crate) async fn load(&self, name: String) -> Result<Chat> {
        let read = |db: &Connection| db.query_one(READ, [name], |row| row.get(0)).optional();
        let json: Option<String> = self.query(read).await?;
        Ok(json.map_or(Ok(Chat::new()), |json| json.parse())?)
    }

    pub(crate) fn save(
        &self,
        name: &str,
        chat: &Chat,
    ) -> impl Future<Output = Result<(), BoxError>> + use<> {
        let (store, name, json) = (self.clone(), name.to_owned(), serde_json::to_string(chat));
        let (revision, base) = (chat.revision(), chat.base_revision().to_owned());
        async move {
            let values = (name, json?, revision, base);
            let written = store.query(|db| db.execute(WRITE, values)).await?;
            if written == 0 {
                return Err(StaleChat.into());
            }
            Ok(())
        }
    }

    /// SQLite blocks, so it runs off the async threads.
    async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let connection = self.0.clone();
        let run = move || query(&connection.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(tokio::task::spawn_blocking(run).await??)
    }
}
