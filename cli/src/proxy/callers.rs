//! Keeps out web pages, which a browser lets reach any port of its own machine.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use dsh_mimic::provider::Endpoint;
use http::{HeaderMap, StatusCode, header, uri::Authority};

use super::refusal::Refusal;
use crate::settings::Settings;

const ANY: &str = "*";

pub(super) struct Callers {
    origins: Vec<String>,
    hosts: Vec<String>,
}

impl Callers {
    /// `listen` is the address as the user wrote it, and `bound` what it came to.
    pub(super) fn new(settings: &Settings, listen: &str, bound: SocketAddr) -> Result<Self> {
        let (mut origins, mut hosts) = (Vec::new(), Vec::new());
        for entry in settings.chosen.allow_origins.iter().flatten() {
            let origin = entry.trim().trim_end_matches('/').to_ascii_lowercase();
            ensure!(
                [ANY, "null"].contains(&&*origin) || host_of_origin(&origin).is_some(),
                "allow_origins: expected SCHEME://HOST[:PORT], null or *, not {entry:?}"
            );
            origins.push(origin);
        }
        for entry in settings.chosen.allow_hosts.iter().flatten() {
            let host = entry.trim().trim_end_matches('.').to_ascii_lowercase();
            ensure!(
                host == ANY || host_of(&host).as_ref() == Some(&host),
                "allow_hosts: expected a name with no scheme or port, or *, not {entry:?}"
            );
            hosts.push(host);
        }
        if is_loopback(&bound.to_string()) {
            hosts.extend(host_of(listen));
        } else {
            // The names by which other machines know this one can't be told from here.
            hosts.push(ANY.into());
        }
        Ok(Self { origins, hosts })
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let values = |name| {
            let values = headers.get_all(name).iter();
            values.map(|value| String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase())
        };
        let mut origins: Vec<_> = values(header::ORIGIN.as_str()).collect();
        // An image or a link has no Origin, and is marked only thus.
        if origins.is_empty() && values("sec-fetch-site").any(|site| site == "cross-site") {
            origins.push("null".into());
        }
        for origin in origins {
            let is_local = host_of_origin(&origin).is_some_and(|host| is_loopback(&host));
            if !is_local && !is_listed(&self.origins, &origin) {
                return Err(forbidden("origin", &origin, "allow_origins"));
            }
        }
        // A site can point its own name at loopback, and its pages' GETs then have no Origin.
        for value in values(header::HOST.as_str()) {
            let host = host_of(&value).unwrap_or(value);
            if !is_loopback(&host) && !is_listed(&self.hosts, &host) {
                return Err(forbidden("host", &host, "allow_hosts"));
            }
        }
        Ok(())
    }
}

fn forbidden(what: &str, value: &str, setting: &str) -> Refusal {
    let shown: String = value.chars().take(100).collect();
    Refusal::new(
        StatusCode::FORBIDDEN,
        format!("the {what} {shown:?} is not loopback; add it to `{setting}` if you trust it"),
    )
}

fn is_listed(list: &[String], value: &str) -> bool {
    list.iter().any(|entry| entry == ANY || entry == value)
}

fn host_of_origin(origin: &str) -> Option<String> {
    host_of(origin.split_once("://")?.1)
}

fn host_of(authority: &str) -> Option<String> {
    if authority.contains(['@', '*']) {
        return None;
    }
    let authority: Authority = authority.parse().ok()?;
    Some(authority.host().trim_end_matches('.').to_ascii_lowercase())
}

/// Whether `HOST[:PORT]` is this machine, by the rule that holds for the upstream too.
pub(super) fn is_loopback(authority: &str) -> bool {
    host_of(authority)
        .and_then(|host| Endpoint::at(&format!("http://{host}")).ok())
        .is_some_and(|endpoint| endpoint.is_loopback())
}
