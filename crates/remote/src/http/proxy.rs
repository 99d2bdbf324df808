//! Chooses the proxy for a URL as Go does, and so as kustomize does.

use std::net::Ipv6Addr;

use proxyvars::NoProxy;
use ureq::Proxy;
use ureq::http::Uri;

use crate::Result;

pub(super) struct Proxies {
    http: Option<Variable>,
    https: Option<Variable>,
    exceptions: NoProxy,
}

struct Variable {
    name: String,
    value: String,
}

impl Proxies {
    pub(super) fn from_variables(get: impl Fn(&str) -> Option<String>) -> Self {
        // The name in capitals comes first, and an empty variable counts as unset.
        let variable = |name: &str| {
            [name.to_owned(), name.to_ascii_lowercase()].into_iter().find_map(|name| {
                let value = get(&name).filter(|value| !value.is_empty())?;
                Some(Variable { name, value })
            })
        };
        let exceptions = variable("NO_PROXY").map(|list| list.value).unwrap_or_default();
        Self {
            http: variable("HTTP_PROXY"),
            https: variable("HTTPS_PROXY"),
            exceptions: matcher(&exceptions),
        }
    }

    pub(super) fn choose(&self, uri: &Uri) -> Result<Option<Proxy>> {
        let variable = if uri.scheme_str() == Some("https") { &self.https } else { &self.http };
        let Some(Variable { name, value }) = variable else { return Ok(None) };
        if uri.host() == Some("localhost") || self.exceptions.matches(&uri.to_string().to_ascii_lowercase()) {
            return Ok(None);
        }
        // Go leaves it to a SOCKS proxy to look the host up.
        let url = value.replacen("socks5://", "socks5h://", 1);
        Proxy::new(&url).map(Some).map_err(|_| format!("`{name}` is not a valid URL").into())
    }
}

/// The library has Go's rules, but it is case-sensitive and needs brackets around an IPv6 address.
fn matcher(list: &str) -> NoProxy {
    let normalise = |entry: &str| match entry.trim().parse::<Ipv6Addr>() {
        Ok(address) => format!("[{address}]"),
        Err(_) => entry.to_ascii_lowercase(),
    };
    list.split(',').map(normalise).collect::<Vec<_>>().join(",").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn port_of_proxy(variables: &[(&str, &str)], url: &str) -> Option<u16> {
        let get = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Proxies::from_variables(get).choose(&url.parse().unwrap()).unwrap().map(|proxy| proxy.port())
    }

    #[test]
    fn each_scheme_has_its_own_proxy() {
        let variables =
            [("HTTPS_PROXY", ""), ("https_proxy", "proxy.test:3128"), ("ALL_PROXY", "all.test:1")];
        assert_eq!(port_of_proxy(&variables, "https://h.test/a"), Some(3128));
        for url in ["http://h.test/a", "https://[::1]/a", "https://127.0.0.2/a", "https://localhost:8/a"] {
            assert_eq!(port_of_proxy(&variables, url), None, "{url}");
        }
    }

    #[test]
    fn no_proxy_has_the_rules_of_go() {
        // The list, the hosts that are reached directly, and those that are not.
        for (list, direct, proxied) in [
            ("corp.test", "corp.test a.b.corp.test:8 CORP.test", "notcorp.test test"),
            (".corp.test", "a.corp.test", "corp.test"),
            ("*.corp.test", "a.corp.test", "corp.test"),
            ("a.test , ,B.Test", "a.test b.test", "c.test"),
            ("a.test:8443,b.test:443", "a.test:8443 x.a.test:8443 b.test", "a.test b.test:8443"),
            ("10.1.0.0/16,192.0.2.1:8", "10.1.2.3 192.0.2.1:8", "10.2.0.1 192.0.2.1"),
            ("2001:db8::1,[2001:db8::2]:8", "[2001:db8:0::1] [2001:db8::2]:8", "[2001:db8::2]"),
            ("2001:db8::/32", "[2001:db8::1]", "[2001:db9::1]"),
            ("a.test, *", "b.test 10.0.0.1", ""),
            ("a*,:8,/,10.0.0.0/33,é", "", "a.test 10.0.0.0"),
        ] {
            let variables = [("HTTPS_PROXY", "proxy.test:1"), ("NO_PROXY", ""), ("no_proxy", list)];
            for (hosts, expected) in [(direct, None), (proxied, Some(1))] {
                for host in hosts.split_whitespace() {
                    assert_eq!(
                        port_of_proxy(&variables, &format!("https://{host}/a")),
                        expected,
                        "{list}: {host}"
                    );
                }
            }
        }
    }
}
