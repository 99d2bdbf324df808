//! An HTTP server on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub(super) struct Server {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Serves the files below `root`, and its git repositories. `/moved/PATH` redirects to `/PATH`,
    /// `/silent` never answers, and `/short` breaks off.
    ///
    /// A file `NAME.head` has the status and headers of `NAME`. A file `REPOSITORY.logins` lists the
    /// values of `Authorization` that are let in. Asked as a proxy, it serves its own files for any host.
    pub(super) fn start(root: PathBuf) -> Self {
        Self::listen(root, None)
    }

    /// The same over TLS.
    pub(super) fn start_tls(root: PathBuf, config: ServerConfig) -> Self {
        Self::listen(root, Some(Arc::new(config)))
    }

    fn listen(root: PathBuf, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().expect("an address"));
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (root, log, tls) = (root.clone(), Arc::clone(&log), tls.clone());
                std::thread::spawn(move || {
                    let Some(config) = tls else { return answer(&mut stream, &root, &log) };
                    // A client that takes this for a proxy asks for a tunnel first.
                    let mut first = [0];
                    if stream.peek(&mut first).is_ok() && first == *b"C" {
                        let head = read_head(&mut BufReader::new(&stream));
                        log.lock().expect("no panic").push(head.join("\n"));
                        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                    }
                    let connection = ServerConnection::new(config).expect("a sound configuration");
                    answer(&mut StreamOwned::new(connection, stream), &root, &log)
                });
            }
        });
        Self { url, requests }
    }

    /// The head of each request so far.
    pub(super) fn requests(&self) -> Vec<String> {
        self.requests.lock().expect("no panic").clone()
    }
}

fn read_head(reader: &mut impl BufRead) -> Vec<String> {
    reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

fn answer(stream: &mut (impl Read + Write), root: &Path, log: &Mutex<Vec<String>>) -> std::io::Result<()> {
    let mut reader = BufReader::new(&mut *stream);
    let head = read_head(&mut reader);
    log.lock().expect("no panic").push(head.join("\n"));
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("Content-Length").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let target = target.strip_prefix("http://").map_or(target, |rest| rest.trim_start_matches(|c| c != '/'));
    let path = &target.split('?').next().unwrap_or_default().replace("%20", " ");
    let read = |name: &str| std::fs::read_to_string(root.join(name.trim_start_matches('/')));
    let logins = read(&format!("{}.logins", path.split('/').nth(1).unwrap_or_default()));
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
    if logins.is_ok_and(|logins| !logins.lines().any(|login| header("Authorization") == Some(login))) {
        reply("401 Unauthorized\r\nWWW-Authenticate: Basic", b"")
    } else if let Some(rest) = path.strip_prefix("/moved") {
        reply(&format!("302 Found\r\nLocation: {rest}"), b"")
    } else if path.starts_with("/silent") {
        std::io::copy(stream, &mut std::io::sink()).map(drop)
    } else if path.starts_with("/short") {
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n# a start")
    } else if let Some(repository) =
        path.strip_suffix("/info/refs").filter(|name| root.join(&name[1..]).is_dir())
    {
        let refs = git(repository).arg("--advertise-refs").output()?.stdout;
        reply("200 OK\r\nContent-Type: application/x-git-upload-pack-advertisement", &refs)
    } else if let Some(repository) = path.strip_suffix("/git-upload-pack") {
        let (input, mut pipe) = std::io::pipe()?;
        pipe.write_all(&body)?;
        drop(pipe);
        let pack = git(repository).stdin(input).output()?.stdout;
        reply("200 OK\r\nContent-Type: application/x-git-upload-pack-result", &pack)
    } else {
        match std::fs::read(root.join(path.trim_start_matches('/'))) {
            Ok(body) => reply(read(&format!("{path}.head")).as_deref().unwrap_or("200 OK"), &body),
            Err(_) => reply("404 Not Found", b"no such page"),
        }
    }
}
