//! Runs a plan. Each build is printed as soon as it is done, so that its objects need not be kept.

use std::io::{self, Write};
use std::path::PathBuf;

use krustomize_build::Build;
use krustomize_core::{Diagnostic, Result};
use krustomize_output::Destination;

use super::plan::{Job, Plan};
use crate::diagnostics::distinct;
use crate::policy::Policy;

/// What came of a [`Plan`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Builds {
    /// The warnings and notes of all builds, each given once.
    pub diagnostics: Vec<Diagnostic>,
    /// Every error of every build, each given once.
    pub errors: Vec<Diagnostic>,
    /// The directories that have errors.
    pub failed: Vec<PathBuf>,
    streams: Vec<Vec<u8>>,
}

/// Why some files must not be replaced. No file has been written.
#[derive(Debug)]
pub struct Refused(pub Vec<Diagnostic>);

/// What is left of one build.
struct Printed {
    diagnostics: Vec<Diagnostic>,
    /// Its objects, if they are still to be written.
    yaml: Option<Vec<u8>>,
    /// Why its file must not be replaced.
    refusal: Option<Diagnostic>,
}

impl Plan<'_> {
    /// Runs all builds, whichever fail, and calls `on_built` after each. Files are written for those that succeed,
    /// and that `policy` does not fail.
    pub fn run(&self, policy: &Policy, on_built: impl Fn() + Sync) -> Result<Builds, Refused> {
        // Nothing is written until every file is known to be ours, and for some only their build can show that.
        let must_wait = self.jobs.iter().flat_map(|job| &job.file).any(Destination::needs_confirming);
        let results = self.engine.build_each(&self.jobs, |job, build| {
            on_built();
            print(job, &build?, must_wait, policy)
        });
        let refusals: Vec<_> = results.iter().flatten().filter_map(|one| one.refusal.clone()).collect();
        if !refusals.is_empty() {
            return Err(Refused(refusals));
        }

        let mut builds = Builds::default();
        for (job, result) in self.jobs.iter().zip(results) {
            if let Err(error) = result.and_then(|printed| builds.add(job, printed)) {
                builds.errors.push(error);
                builds.failed.push(job.directory.clone());
            }
        }
        Ok(Builds { diagnostics: distinct(&builds.diagnostics), errors: distinct(&builds.errors), ..builds })
    }
}

fn print(job: &Job, build: &Build, must_wait: bool, policy: &Policy) -> Result<Printed> {
    let mut printed = Printed { diagnostics: build.diagnostics().to_vec(), yaml: None, refusal: None };
    if policy.fails(build.diagnostics()) {
        return Ok(printed);
    }
    if let Some(file) = &job.file {
        if !must_wait {
            file.write(|out| build.write_yaml(out))?;
            return Ok(printed);
        }
        printed.refusal = file.confirm(build.objects()).err();
    }
    // Writing to memory cannot fail.
    let _ = build.write_yaml(printed.yaml.insert(Vec::new()));
    Ok(printed)
}

impl Builds {
    fn add(&mut self, job: &Job, printed: Printed) -> Result<()> {
        match (&job.file, printed.yaml) {
            (Some(file), Some(yaml)) => file.write(|out| out.write_all(&yaml))?,
            (None, Some(yaml)) if !yaml.is_empty() => self.streams.push(yaml),
            _ => {}
        }
        self.diagnostics.extend(printed.diagnostics);
        Ok(())
    }

    /// Writes the builds that have no file as one YAML stream.
    pub fn write_yaml(&self, mut out: impl Write) -> io::Result<()> {
        for (at, stream) in self.streams.iter().enumerate() {
            if at > 0 {
                out.write_all(b"---\n")?;
            }
            out.write_all(stream)?;
        }
        Ok(())
    }
}
