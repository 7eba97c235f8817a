//! The way to an endpoint: direct, or through the proxy that the environment names.
//!
//! `connections` turns that choice into the settings of a reqwest client.

pub(crate) mod connections;

use std::fmt;

use http::{Uri, uri::Authority};
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};

use crate::{SettingError, provider::Endpoint};

const FOR_HTTPS: &[&str] = &["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];
const FOR_HTTP: &[&str] = &["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
const EXEMPT: &[&str] = &["NO_PROXY", "no_proxy"];

/// For a proxy that names no port, as in curl. An `https` proxy has 443.
const DEFAULT_PORT: u16 = 1080;

/// A login may be written plain or percent-encoded.
const UNSAFE_IN_LOGIN: &AsciiSet = &NON_ALPHANUMERIC.remove(b'%').remove(b':');

/// How an [`Endpoint`] is reached from this process, for a transport of your own.
///
/// It displays as `directly`, or as `through the proxy URL in VARIABLE` without the login.
#[derive(Clone, Debug)]
pub struct Egress {
    is_https: bool,
    proxy: Option<Proxy>,
}

#[derive(Clone, Debug)]
struct Proxy {
    url: SecretString,
    shown: String,
}

impl Egress {
    /// Reads `HTTPS_PROXY` or `HTTP_PROXY`, then `ALL_PROXY`, then the settings of macOS or Windows.
    /// A loopback endpoint, or one in `NO_PROXY`, is reached directly. Lower-case names work too.
    /// As in curl, a variable with no port means 1080, or 443 for an `https` proxy.
    ///
    /// # Errors
    ///
    /// The setting that applies can't be used. Going around it could send a key where the user
    /// meant it not to go.
    pub fn from_env(endpoint: &Endpoint) -> Result<Self, SettingError> {
        Self::read(
            endpoint,
            |name| Some(std::env::var_os(name)?.to_string_lossy().into()),
            Matcher::from_system,
        )
    }

    /// The proxy's URL, with its login. The scheme is `http`, `https`, `socks4a` or `socks5h`, and
    /// the port is always given.
    pub fn expose_proxy_url(&self) -> Option<&str> {
        Some(self.proxy.as_ref()?.url.expose_secret())
    }

    /// Whether the endpoint or the proxy speaks TLS, so that CA certificates are needed.
    pub fn uses_tls(&self) -> bool {
        let proxy = self.expose_proxy_url();
        self.is_https || proxy.is_some_and(|url| url.starts_with("https:"))
    }

    fn read(
        endpoint: &Endpoint,
        variable: impl Fn(&str) -> Option<String>,
        system: impl Fn() -> Matcher,
    ) -> Result<Self, SettingError> {
        let request = endpoint.post("");
        let uri = request.uri_ref().cloned().unwrap_or_default();
        let is_https = uri.scheme_str() == Some("https");
        let first_set = |names: &[&'static str]| {
            names.iter().find_map(|&name| {
                let value = variable(name)?.trim().to_owned();
                (!value.is_empty()).then_some((name, value))
            })
        };
        let is_exempt = first_set(EXEMPT).is_some_and(|(_, list)| is_listed(&uri, &list));
        // Under CGI a request's `Proxy` header becomes `HTTP_PROXY`.
        let is_cgi = variable("REQUEST_METHOD").is_some();
        let proxy = if endpoint.is_loopback() || is_exempt || is_cgi {
            None
        } else if let Some((name, value)) = first_set(if is_https { FOR_HTTPS } else { FOR_HTTP }) {
            Some(Proxy::parse(name, &value, DEFAULT_PORT)?)
        } else if let Some(proxy) = system().intercept(&uri) {
            let url = proxy.uri().to_string();
            Some(Proxy::parse("the system's settings", &url, 80)?)
        } else {
            None
        };
        Ok(Self { is_https, proxy })
    }
}

impl fmt::Display for Egress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.proxy {
            Some(proxy) => write!(f, "through the proxy {}", proxy.shown),
            None => f.write_str("directly"),
        }
    }
}

impl Proxy {
    /// An error quotes nothing, since in a mistyped URL any part may be the password.
    fn parse(source: &str, value: &str, http_port: u16) -> Result<Self, SettingError> {
        let invalid = |cause| SettingError(format!("the proxy in {source} can't be used: {cause}"));
        let (written, rest) = value.split_once("://").unwrap_or(("http", value));
        // The proxy looks the name up, since a network that needs one often can't.
        let (scheme, default_port) = match written.to_ascii_lowercase().as_str() {
            "http" => ("http", http_port),
            "https" => ("https", 443),
            "socks" | "socks5" | "socks5h" => ("socks5h", DEFAULT_PORT),
            "socks4" | "socks4a" => ("socks4a", DEFAULT_PORT),
            _ => return Err(invalid("its scheme must be http, https, socks5 or socks4")),
        };
        let (login, address) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let (host, port) = host_and_port(address.trim_end_matches('/'), default_port)
            .ok_or_else(|| invalid("expected SCHEME://[USER:PASSWORD@]HOST[:PORT]"))?;
        let login = match login.strip_suffix('@') {
            Some(login) => format!("{}@", utf8_percent_encode(login, UNSAFE_IN_LOGIN)),
            None => String::new(),
        };
        Ok(Self {
            url: format!("{scheme}://{login}{host}:{port}").into(),
            shown: format!("{written}://{host}:{port} in {source}"),
        })
    }
}

fn host_and_port(address: &str, default_port: u16) -> Option<(String, u16)> {
    let authority: Authority = address.parse().ok()?;
    let host = authority.host();
    let port = if address == host {
        default_port
    } else {
        authority.port_u16()?
    };
    (!host.is_empty()).then(|| (host.into(), port))
}

fn is_listed(uri: &Uri, list: &str) -> bool {
    // The matcher answers only for a proxy that it has.
    let matcher = Matcher::builder().all("localhost").no(list).build_lossy();
    matcher.intercept(uri).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str, variables: &str) -> Result<Egress, SettingError> {
        let variable = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            Some(pairs.find(|pair| pair.0 == name)?.1.into())
        };
        let system = || Matcher::builder().build_lossy();
        Egress::read(&Endpoint::at(url).unwrap(), variable, system)
    }

    #[test]
    fn the_variables_choose_the_proxy() {
        for (variables, expected) in [
            ("", None),
            ("HTTP_PROXY=a", None),
            ("ALL_PROXY=a https_proxy=b", Some("http://b:1080")),
            ("https_proxy=http://b", Some("http://b:1080")),
            ("https_proxy=http://b:80", Some("http://b:80")),
            ("https_proxy=https://b", Some("https://b:443")),
            ("HTTPS_PROXY= https_proxy=b:1/", Some("http://b:1")),
            ("all_proxy=SOCKS://[::1]", Some("socks5h://[::1]:1080")),
            (
                "all_proxy=me:a@/#%21@b",
                Some("http://me:a%40%2F%23%21@b:1080"),
            ),
            ("all_proxy=a NO_PROXY=stream.test", Some("http://a:1080")),
            ("all_proxy=a NO_PROXY= no_proxy=b,.upstream.test", None),
            ("all_proxy=a NO_PROXY=*", None),
            ("all_proxy=a REQUEST_METHOD=GET", None),
        ] {
            let egress = read("https://api.upstream.test", variables).unwrap();
            assert_eq!(egress.expose_proxy_url(), expected, "{variables}");
        }
    }

    #[test]
    fn a_star_exempts_an_ip_address_too() {
        let egress = read("https://192.0.2.1", "all_proxy=a NO_PROXY=b,*").unwrap();
        assert_eq!(egress.expose_proxy_url(), None);
    }

    #[test]
    fn no_spelling_of_loopback_is_proxied() {
        for (host, is_proxied) in [
            ("LocalHost.", false),
            ("gateway.localhost", false),
            ("127.0.0.2", false),
            ("[::1]", false),
            ("[::ffff:127.0.0.1]", false),
            ("notlocalhost", true),
            ("localhost.upstream.test", true),
        ] {
            let egress = read(&format!("http://{host}:1"), "all_proxy=a").unwrap();
            assert_eq!(egress.expose_proxy_url().is_some(), is_proxied, "{host}");
        }
    }

    #[test]
    fn no_password_is_shown() {
        let read = |value| read("http://upstream.test", &format!("http_proxy={value}"));
        for value in [
            "me:s3cret",
            "ftp://me:s3cret@a",
            "me:s3cret@",
            "me:s3cret@a:99999",
            "me:s3cret://@a",
        ] {
            let message = read(value).unwrap_err().to_string();
            assert!(message.contains("http_proxy") && !message.contains("s3cret"));
        }
        let egress = read("https://me:s3cret@a").unwrap();
        assert!(egress.uses_tls() && !format!("{egress} {egress:?}").contains("s3cret"));
    }
}
