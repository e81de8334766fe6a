//! Where to listen and where to send, as users type it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use mimique_core::{Error, Result, WarningKind, Warnings};

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const LIVE_LINK_PORT: u16 = 11111;
const VMC_PORT: u16 = 39539;

/// The host of `PORT`, `HOST` or `HOST:PORT`, which is loopback if none is given, and the port.
fn parse(text: &str) -> Result<(IpAddr, Option<u16>)> {
    let text = text.trim();
    if let Ok(address) = text.parse::<SocketAddr>() {
        return Ok((address.ip(), Some(address.port())));
    }
    if let Ok(host) = text.trim_matches(['[', ']']).parse() {
        return Ok((host, None));
    }
    let fail = |problem: &str| {
        let advice = "write a port, a host, or both, as in 192.168.1.20:11111";
        Error::usage(format!("\"{text}\" {problem}"), advice)
    };
    let is_port = text.bytes().all(|byte| byte.is_ascii_digit());
    let (host, port) = match text.split_once(':') {
        Some((host, port)) => (host, Some(port)),
        None if is_port => ("", Some(text)),
        None => (text, None),
    };
    let port = port.map(str::parse).transpose().map_err(|_| fail("has no port from 0 to 65535"))?;
    if host.is_empty() || host.eq_ignore_ascii_case("localhost") {
        return Ok((LOOPBACK, port));
    }
    let found = (host, 0).to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
    Ok((found.ok_or_else(|| fail("names no host that can be found"))?.ip(), port))
}

/// The places of one session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Addresses {
    /// Each address to listen on, and whether the user gave its port.
    listen: Vec<(SocketAddr, bool)>,
    send: Vec<SocketAddr>,
}

impl Addresses {
    /// Reads what the user typed. With nothing to `listen` on, that is loopback, and a host
    /// without a port stands for the usual ports of both protocols.
    pub fn parse(listen: &[String], send: &[String]) -> Result<Self> {
        let target = |text: &String| match parse(text)? {
            (_, Some(0)) => Err(Error::usage("nothing listens on port 0", "send to another")),
            (host, port) => Ok(SocketAddr::new(host, port.unwrap_or(VMC_PORT))),
        };
        let send: Vec<_> = send.iter().map(target).collect::<Result<_>>()?;
        let mut hosts: Vec<_> = listen.iter().map(|text| parse(text)).collect::<Result<_>>()?;
        hosts.extend(listen.is_empty().then_some((LOOPBACK, None)));
        let mut listen = Vec::new();
        for (host, given) in hosts {
            for port in given.map_or(vec![LIVE_LINK_PORT, VMC_PORT], |port| vec![port]) {
                let is_here = |ip: IpAddr| ip == host || ip.is_loopback() && host.is_unspecified();
                if !send.iter().any(|to| to.port() == port && is_here(to.ip())) {
                    listen.push((SocketAddr::new(host, port), given.is_some()));
                } else if given.is_some() {
                    let problem = format!("what is sent to port {port} would come straight back");
                    return Err(Error::usage(problem, "listen on one port and send to another"));
                }
            }
        }
        Ok(Self { listen, send })
    }

    /// The addresses to listen on.
    pub fn listen(&self) -> impl Iterator<Item = SocketAddr> {
        self.listen.iter().map(|each| each.0)
    }

    /// Opens the ports. A usual one that is taken is only warned of, if another opens.
    pub(crate) fn bind(&self, warnings: &mut Warnings) -> Result<Vec<UdpSocket>> {
        let (mut sockets, mut failures) = (Vec::new(), Vec::new());
        for &(address, is_given) in &self.listen {
            let socket = UdpSocket::bind(address).map_err(|cause| {
                let advice = "close the program that has that port, or listen on another address";
                Error::input(format!("can't listen on {address}: {cause}"), advice)
            });
            match socket {
                Ok(socket) => sockets.push(socket),
                Err(error) if is_given => return Err(error),
                Err(error) => failures.push(error),
            }
        }
        if sockets.is_empty() {
            let unused = || Error::usage("every usual port is one to send to", "name another");
            return Err(failures.into_iter().next().unwrap_or_else(unused));
        }
        failures.iter().for_each(|error| warnings.push(WarningKind::Missing, error.to_string()));
        Ok(sockets)
    }

    /// A socket for each address to send to. One for this machine stays on loopback.
    pub(crate) fn connect(&self) -> Result<Vec<(UdpSocket, SocketAddr)>> {
        let open = |&to: &SocketAddr| {
            let from: IpAddr = match to.ip() {
                IpAddr::V4(ip) if ip.is_loopback() => LOOPBACK,
                IpAddr::V6(ip) if ip.is_loopback() => ip.into(),
                IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
                IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
            };
            // A slow network must never hold up the face.
            let socket = UdpSocket::bind((from, 0));
            socket.and_then(|s| s.set_nonblocking(true).map(|()| (s, to))).map_err(|cause| {
                Error::input(format!("can't send to {to}: {cause}"), "check the network")
            })
        };
        self.send.iter().map(open).collect()
    }
}
