//! What must be undone before the process ends, however it ends.
//!
//! Destructors will not do: a signal runs none, and commands leak their engine to end sooner.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

type Task = Box<dyn FnOnce() + Send>;

static TASKS: Mutex<Vec<Task>> = Mutex::new(Vec::new());

/// Runs the tasks when it is dropped. `main` holds one.
pub(crate) struct AtExit;

impl Drop for AtExit {
    fn drop(&mut self) {
        drop(run());
    }
}

/// Has `task` run at the end, and on a signal once [`watch_signals`] has been called.
pub(crate) fn defer(task: impl FnOnce() + Send + 'static) {
    lock().push(Box::new(task));
}

fn lock() -> MutexGuard<'static, Vec<Task>> {
    TASKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Call this before writing a file, or making something temporary. It costs a thread, so most runs do without.
pub(crate) fn watch_signals() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        #[cfg(unix)]
        {
            use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

            let ignored = ignored_signals();
            let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
                .into_iter()
                .filter(|signal| ignored & (1 << (signal - 1)) == 0);
            let Ok(mut signals) = signal_hook::iterator::Signals::new(fatal) else { return };
            std::thread::spawn(move || {
                if let Some(signal) = signals.forever().next() {
                    let _paused = krustomize_output::file::pause();
                    let _removed = krustomize_output::TemporaryDirectory::remove_all();
                    let _held = run();
                    // Dying of the signal, not with a status, tells a shell to stop its script too.
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            });
        }
    });
}

/// A bit for each signal that the caller has us ignore, as `nohup` does. Only Linux tells.
#[cfg(unix)]
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}

fn run() -> MutexGuard<'static, Vec<Task>> {
    let mut tasks = lock();
    while let Some(task) = tasks.pop() {
        task();
    }
    tasks
}
