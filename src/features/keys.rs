//! The key by which a cell puts an account in a group.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv6Addr};

use super::{Account, Feature};
use crate::columns::Value;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub enum Key {
    /// An IP address in its usual spelling. Any other text is its own key.
    Ip,
    /// The /24 of an IPv4 address, or the /64 of an IPv6 one.
    Subnet,
    /// An e-mail address in lower case.
    Address,
    Domain,
}

impl std::str::FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "ip" => Self::Ip,
            "subnet" => Self::Subnet,
            "address" => Self::Address,
            "domain" => Self::Domain,
            _ => return Err(Error::Invalid(format!("'{name}' is not a style of key"))),
        })
    }
}

impl Key {
    fn of(self, text: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::Ip => Some(usual_spelling(text).map_or(text.into(), |(_, spelt)| spelt)),
            Self::Subnet => Some(Cow::Owned(match usual_spelling(text)? {
                (IpAddr::V4(_), spelt) => [spelt.rsplit_once('.')?.0, ".0/24"].concat(),
                (IpAddr::V6(ip), _) => format!("{}/64", Ipv6Addr::from(ip.to_bits() >> 64 << 64)),
            })),
            Self::Address => Some(lower(text)),
            Self::Domain => Some(lower(
                text.rsplit_once('@').filter(|one| !one.1.is_empty())?.1,
            )),
        }
    }
}

/// An IPv4 address that is written as an IPv6 one is the former. PostgreSQL writes an address as
/// a network of that one.
fn usual_spelling(text: &str) -> Option<(IpAddr, Cow<'_, str>)> {
    let text = match text.as_bytes() {
        [.., b'/', b'3', b'2'] if !text.contains(':') => &text[..text.len() - 3],
        [.., b'/', b'1', b'2', b'8'] if text.contains(':') => &text[..text.len() - 4],
        _ => text,
    };
    Some(match text.parse().ok()? {
        ip @ IpAddr::V4(_) => (ip, text.into()),
        ip => (ip.to_canonical(), ip.to_canonical().to_string().into()),
    })
}

fn lower(text: &str) -> Cow<'_, str> {
    match text
        .bytes()
        .all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
    {
        true => text.into(),
        false => text.to_lowercase().into(),
    }
}

impl Feature for Key {
    fn value<'a>(&'a self, account: &'a dyn Account) -> Result<Value<'a>> {
        let key = account.text(0).and_then(|text| self.of(text));
        Ok(key.map_or(Value::Blank, Value::Text))
    }

    fn is_text(&self) -> bool {
        true
    }

    fn inputs(&self) -> usize {
        1
    }
}
