//! Finds a model's folder, and fills it from Hugging Face.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mimique_core::{Error, Progress, Result};
use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{CONFIG, TOKENIZER, WEIGHTS};

const FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
const SIZES: [&str; 6] = ["tiny", "base", "small", "medium", "large-v3", "large-v3-turbo"];

/// The folder that holds the files of `model`.
pub(crate) fn folder(
    model: &str,
    cache: &Path,
    offline: bool,
    progress: &Progress,
) -> Result<PathBuf> {
    let is_size = SIZES.contains(&model.strip_suffix(".en").unwrap_or(model));
    let local = Path::new(model);
    // A folder of dialogue may well be called `base`.
    if local.is_dir() && (!is_size || local.join(CONFIG).is_file()) {
        let Some(lacking) = FILES.into_iter().find(|file| !local.join(file).is_file()) else {
            return Ok(local.into());
        };
        let advice = format!("a Whisper model's folder holds {}", FILES.join(", "));
        return Err(Error::input(format!("this folder has no {lacking}"), advice).in_file(local));
    }
    let name = if is_size { format!("openai/whisper-{model}") } else { model.into() };
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model)) {
        let problem = format!("\"{model}\" is neither a folder nor the name of a Whisper model");
        let advice =
            format!("give one of {}, or a name such as openai/whisper-base", SIZES.join(", "));
        return Err(Error::usage(problem, advice));
    }
    let folder = cache.join("whisper").join(name.replace('/', "--"));
    let offline = offline || std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| value == "1");
    for file in FILES.into_iter().filter(|file| !folder.join(file).is_file()) {
        if offline {
            let problem = format!("the Whisper model {name} is not in the cache");
            let advice = "run once online, or name a folder that holds the model";
            return Err(Error::input(problem, advice).in_file(folder));
        }
        let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        let endpoint =
            endpoint.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/');
        let url = format!("{endpoint}/{name}/resolve/main/{file}");
        download(&url, &folder, file, &format!("downloading {name}"), progress)?;
    }
    Ok(folder)
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but nothing here is secret")]
fn agent() -> Agent {
    const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder().tls_config(tls.build()).user_agent("mimique");
    config.timeout_connect(PATIENCE).timeout_per_read(PATIENCE).build().new_agent()
}

fn header<'r, Body>(response: &'r Response<Body>, name: &str) -> Option<&'r str> {
    Some(response.headers().get(name)?.to_str().ok()?.trim_matches('"'))
}

/// Saves `url` as `file` in `folder`, whole or not at all.
fn download(url: &str, folder: &Path, file: &str, label: &str, progress: &Progress) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        let advice = "check the network and HF_ENDPOINT, or name a folder that holds the model";
        Error::input(format!("can't download {url} ({cause})"), advice)
    };
    let refused = |cause| match cause {
        ureq::Error::StatusCode(status @ (401 | 403 | 404)) => Error::input(
            format!("there is no {url} (status {status})"),
            "name a public Whisper model that has safetensors weights",
        ),
        cause => failed(&cause),
    };
    let agent = agent();
    // A large file's SHA-256 comes with the redirect to its storage, whose own tag is no checksum.
    let head = agent.head(url).config().max_redirects(0).build().call().map_err(refused)?;
    let tag = header(&head, "x-linked-etag")
        .or(header(&head, "etag").filter(|_| head.status().is_success()));
    let expected = tag.filter(|tag| tag.len() == 64);
    let response = agent.get(url).call().map_err(refused)?;
    let length = header(&response, "content-length").and_then(|length| length.parse().ok());
    progress.begin(label, length.unwrap_or(0));
    let path = folder.join(file);
    let unwritable = |cause| Error::io(&path, &cause);
    std::fs::create_dir_all(folder).map_err(unwritable)?;
    // A temporary file would be private to its owner, and caches are shared.
    let staging = tempfile::tempdir_in(folder).map_err(unwritable)?;
    let mut partial = File::create(staging.path().join(file)).map_err(unwritable)?;
    let (mut body, mut buffer, mut hash) =
        (response.into_body().into_reader(), vec![0; 1 << 18], Sha256::new());
    while let count @ 1.. = body.read(&mut buffer).map_err(|cause| failed(&cause))? {
        hash.update(&buffer[..count]);
        partial.write_all(&buffer[..count]).map_err(unwritable)?;
        progress.advance(count as u64)?;
    }
    if expected.is_some_and(|expected| expected != format!("{:x}", hash.finalize())) {
        return Err(failed(&"its checksum is wrong"));
    }
    drop(partial);
    std::fs::rename(staging.path().join(file), &path).map_err(unwritable)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    /// Downloads from a server of our own that gives these replies in turn.
    fn fetch(replies: &[&str]) -> (Result<()>, Vec<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/file", listener.local_addr().unwrap());
        let replies: Vec<String> =
            replies.iter().map(|reply| reply.replace('\n', "\r\n")).collect();
        std::thread::spawn(move || {
            for reply in replies {
                let mut stream = listener.accept().unwrap().0;
                BufReader::new(&stream).lines().map(std::io::Result::unwrap).find(String::is_empty);
                let reply = reply.replacen("\r\n", "\r\nConnection: close\r\n", 1);
                write!(stream, "HTTP/1.1 {reply}").unwrap();
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let result = download(&url, folder.path(), "file", "", &Progress::default());
        let files = folder.path().read_dir().unwrap();
        (result, files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect())
    }

    #[test]
    fn a_download_is_kept_only_if_it_is_whole() {
        let moved =
            format!("302 Found\nLocation: /store\nX-Linked-Etag: \"{ABC}\"\nContent-Length: 0\n\n");
        let (result, files) = fetch(&[&moved, &moved, "200 OK\nContent-Length: 3\n\nabc"]);
        assert_eq!((result, files), (Ok(()), vec!["abc".into()]));
        for (replies, problem) in [
            (&[&moved, &moved, "200 OK\nContent-Length: 3\n\nabd"][..], "checksum is wrong"),
            (
                &["200 OK\nContent-Length: 3\n\n", "200 OK\nContent-Length: 3\n\nab"],
                "can't download",
            ),
            (&["404 Not Found\nContent-Length: 0\n\n"], "status 404"),
        ] {
            let (result, files) = fetch(replies);
            assert!(result.as_ref().unwrap_err().problem().contains(problem), "{result:?}");
            assert!(files.is_empty());
        }
    }
}
