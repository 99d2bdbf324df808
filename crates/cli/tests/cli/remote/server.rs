//! An HTTP server on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

pub(super) struct Server {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Serves the files below `root`, and its git repositories. `/moved/PATH` redirects to `/PATH`,
    /// `/silent` never answers, and `/short` breaks off.
    pub(super) fn start(root: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (root, log) = (root.clone(), Arc::clone(&log));
                std::thread::spawn(move || answer(stream, &root, &log));
            }
        });
        Self { url, requests }
    }

    /// The head of each request so far.
    pub(super) fn requests(&self) -> Vec<String> {
        self.requests.lock().expect("no panic").clone()
    }
}

fn answer(mut stream: TcpStream, root: &Path, log: &Mutex<Vec<String>>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    log.lock().expect("no panic").push(head.join("\n"));
    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let path = target.split('?').next().unwrap_or_default();
    let mut reply = |status: &str, body: &[u8]| {
        write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())?;
        stream.write_all(body)
    };
    let git = |repository: &str| {
        let mut git = Command::new("git");
        git.env("GIT_PROTOCOL", "version=2")
            .args(["upload-pack", "--stateless-rpc"])
            .arg(root.join(&repository[1..]));
        git
    };
    if let Some(rest) = path.strip_prefix("/moved") {
        reply(&format!("302 Found\r\nLocation: {rest}"), b"")
    } else if path.starts_with("/silent") {
        std::io::copy(&mut reader, &mut std::io::sink()).map(drop)
    } else if path.starts_with("/short") {
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n# a start")
    } else if let Some(repository) =
        path.strip_suffix("/info/refs").filter(|name| root.join(&name[1..]).is_dir())
    {
        let refs = git(repository).arg("--advertise-refs").output()?.stdout;
        reply("200 OK\r\nContent-Type: application/x-git-upload-pack-advertisement", &refs)
    } else if let Some(repository) = path.strip_suffix("/git-upload-pack") {
        let length =
            head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).unwrap_or(0);
        let (input, mut body) = std::io::pipe()?;
        std::io::copy(&mut std::io::Read::take(reader, length), &mut body)?;
        drop(body);
        let pack = git(repository).stdin(input).output()?.stdout;
        reply("200 OK\r\nContent-Type: application/x-git-upload-pack-result", &pack)
    } else {
        match std::fs::read(root.join(path.trim_start_matches('/'))) {
            Ok(body) => reply("200 OK", &body),
            Err(_) => reply("404 Not Found", b"no such page"),
        }
    }
}
