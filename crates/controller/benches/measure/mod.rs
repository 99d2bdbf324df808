//! What Linux's `/proc` says of the controller.

use crate::support::Controller;

impl Controller {
    pub(crate) fn peak_megabytes(&self) -> f64 {
        let status = self.process_file("status");
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok());
        kibibytes.expect("a peak") * 1024.0 / 1e6
    }

    pub(crate) fn process_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.process.id())).expect("Linux's /proc")
    }
}
