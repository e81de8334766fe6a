//! Commands and events, as UDP datagrams.

use std::net::{SocketAddr, UdpSocket};

use mimique_core::{Error, Result};
use serde_json::Value;

/// The most datagrams that are read in one refresh, so that a flood can't hold up the screen.
const MOST_AT_ONCE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Command {
    Load(usize),
    Play(usize),
    Stop,
    Ping,
    Quit,
}

impl Command {
    /// The command in `text` for a set of `count` conditions, or what is wrong with it.
    fn parse(text: &str, count: usize) -> std::result::Result<Self, String> {
        let text = text.trim_end_matches('\0').to_lowercase();
        let number = |word: &str| {
            let known = word.parse().ok().filter(|number| (1..=count).contains(number));
            known.ok_or_else(|| format!("the conditions run from 1 to {count}"))
        };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["load", word] => number(word).map(Self::Load),
            ["play", word] => number(word).map(Self::Play),
            ["stop"] => Ok(Self::Stop),
            ["ping"] => Ok(Self::Ping),
            ["quit"] => Ok(Self::Quit),
            _ => Err("the commands are load N, play N, stop, ping and quit".into()),
        }
    }
}

pub(super) struct Link {
    socket: UdpSocket,
    pub address: SocketAddr,
    /// Who always gets the events.
    listener: Option<SocketAddr>,
    /// Who sent the last command, and gets them too.
    commander: Option<SocketAddr>,
    /// Why an event could not be sent, if one could not.
    pub failure: Option<String>,
}

impl Link {
    pub fn open(listen: SocketAddr, listener: Option<SocketAddr>) -> Result<Self> {
        if let Some(other) = listener
            && (other.is_ipv4() != listen.is_ipv4()
                || listen.ip().is_loopback() && !other.ip().is_loopback())
        {
            let advice = "give --listen this machine's address on that network";
            return Err(Error::usage(format!("events can't reach {other} from {listen}"), advice));
        }
        let opened = UdpSocket::bind(listen).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok((socket.local_addr()?, socket))
        });
        let (address, socket) = opened.map_err(|cause| {
            let advice = "give --listen a free port, or an address of this machine";
            Error::input(format!("can't listen on {listen} ({cause})"), advice)
        })?;
        Ok(Self { socket, address, listener, commander: None, failure: None })
    }

    /// The commands that have arrived. The sender of anything else is told what is wrong.
    pub fn receive(&mut self, conditions: usize) -> Vec<Command> {
        let (mut commands, mut buffer) = (Vec::new(), [0; 256]);
        for _ in 0..MOST_AT_ONCE {
            let (length, sender) = match self.socket.recv_from(&mut buffer) {
                Ok(received) => received,
                Err(cause) if cause.kind() == std::io::ErrorKind::WouldBlock => break,
                // Windows reports here that an earlier event found nobody listening.
                Err(_) => continue,
            };
            match Command::parse(&String::from_utf8_lossy(&buffer[..length]), conditions) {
                Ok(command) => {
                    self.commander = Some(sender);
                    commands.push(command);
                }
                // Answering an event would set two presenters answering each other for ever.
                Err(_) if buffer[..length].starts_with(b"{") => {}
                Err(message) => {
                    self.send_to(
                        sender,
                        &serde_json::json!({ "event": "error", "message": message }),
                    );
                }
            }
        }
        commands
    }

    fn send_to(&mut self, address: SocketAddr, event: &Value) {
        if let Err(cause) = self.socket.send_to(format!("{event}\n").as_bytes(), address) {
            self.failure
                .get_or_insert(format!("an event could not be sent to {address} ({cause})"));
        }
    }

    pub fn send(&mut self, event: &Value) {
        let commander = self.commander.filter(|&own| Some(own) != self.listener);
        [self.listener, commander].into_iter().flatten().for_each(|to| self.send_to(to, event));
    }
}
