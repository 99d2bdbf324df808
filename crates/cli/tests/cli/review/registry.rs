//! Charts from a real OCI registry on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::releases::CHART;
use super::{CLUSTER, Review, changes};
use crate::diff::git;
use crate::support::{Output, Workspace};

/// A registry that holds versions 1.0.0 and 1.1.0 of the chart `web`.
struct Registry {
    server: Child,
    url: String,
    _files: Workspace,
}

impl Registry {
    fn start() -> Self {
        let files = Workspace::new(CHART);
        let address =
            TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a free port");
        let storage = files.path("storage");
        let storage = storage.display();
        files.write("config.yaml", format!("{{version: 0.1, storage: {{filesystem: {{rootdirectory: {storage}}}}}, http: {{addr: '{address}'}}}}"));
        let mut server = Command::new("docker-registry");
        server.arg("serve").arg(files.path("config.yaml")).stdout(Stdio::null()).stderr(Stdio::null());
        let (server, url, directory) =
            (server.spawn().expect("the registry starts"), format!("oci://{address}/charts"), files.path(""));
        let registry = Self { server, url, _files: files };
        for _ in (0..300).take_while(|_| TcpStream::connect(address).is_err()) {
            std::thread::sleep(Duration::from_millis(100));
        }
        for version in ["1.0.0", "1.1.0"] {
            let helm =
                |args: &[&str]| Output::of(Command::new("helm").current_dir(&directory).args(args)).success();
            helm(&["package", "chart", "--version", version]);
            helm(&["push", &format!("web-{version}.tgz"), &registry.url, "--plain-http"]);
        }
        registry
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
#[ignore = "needs helm and docker-registry"]
fn a_chart_bump_is_reviewed_and_then_works_offline() {
    let registry = Registry::start();
    let url = &registry.url;
    let review = Review::new(&format!(
        "{CLUSTER}
-- apps/web.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {{name: web, namespace: shop}}
spec: {{url: '{url}/web', insecure: true, ref: {{tag: 1.0.0}}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: web, namespace: shop}}
spec: {{chartRef: {{kind: OCIRepository, name: web}}}}
-- plain/kustomization.yaml
helmCharts: [{{name: web, repo: '{url}', version: 1.0.0, releaseName: web}}]
"
    ));
    review.replace("apps/web.yaml", "1.0.0", "9.9.9");
    assert!(review.diff("--enable-helm", 2)["errors"].to_string().contains("there is no chart"));

    review.replace("apps/web.yaml", "9.9.9", "1.1.0");
    review.replace("plain/kustomization.yaml", "1.0.0", "1.1.0");
    let online = changes(&review.diff("--enable-helm", 1));
    assert_eq!(online.len(), 3, "{online:#?}");
    let digest =
        online[1].strip_prefix("clusters/main: HelmRelease shop/web | ConfigMap | data.version | 1.1.0+");
    assert_eq!(digest.map(str::len), Some(12), "{online:#?}");
    assert_eq!(online[2], "plain | ConfigMap | data.version | 1.1.0");
    assert_eq!(git(&review.files, "status --short"), " M apps/web.yaml\n M plain/kustomization.yaml\n");

    drop(registry);
    assert_eq!(changes(&review.diff("--enable-helm --offline", 1)), online);
    review.replace("apps/web.yaml", "1.1.0", "1.2.0");
    assert!(review.diff("--enable-helm", 1)["notRendered"].to_string().contains("cannot fetch the chart"));
}
