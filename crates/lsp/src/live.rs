//! The documents that are no files: what a target renders, and its diff against git.

use krustomize_core::Diagnostic;
use lsp_types::Uri;
use percent_encoding::percent_decode_str;

use crate::Advise;
use crate::folder::Folder;

pub(crate) const SCHEME: &str = "krustomize";

/// Its URI is `krustomize://FOLDER/NAME.yaml` or `.diff`, so that an editor's tab shows the name.
pub(crate) enum Live {
    Rendered { target: String },
    Changes { root: String },
}

impl Live {
    pub(crate) fn uri(&self, folder: &Folder) -> Option<Uri> {
        let path = match self {
            Self::Rendered { target } => format!("{target}.yaml"),
            Self::Changes { root } => format!("{root}.diff"),
        };
        let mut uri = Uri::parse(&format!("{SCHEME}://{}/", folder.id)).ok()?;
        uri.path_segments_mut().ok()?.pop().extend(path.split('/'));
        Some(uri)
    }

    /// The id of the folder, and the document.
    pub(crate) fn parse(uri: &Uri) -> Option<(usize, Self)> {
        let folder = uri.host_str().filter(|_| uri.scheme() == SCHEME)?.parse().ok()?;
        let path = percent_decode_str(uri.path().strip_prefix('/')?).decode_utf8().ok()?;
        match path.rsplit_once('.')? {
            (target, "yaml") => Some((folder, Self::Rendered { target: target.to_owned() })),
            (root, "diff") => Some((folder, Self::Changes { root: root.to_owned() })),
            _ => None,
        }
    }

    pub(crate) fn text(&self, folder: &Folder, advise: Advise) -> String {
        let (text, if_empty) = match self {
            Self::Rendered { target } => (folder.session.rendered(target), "# It has no objects.\n"),
            Self::Changes { root } => {
                let diff = folder.session.changes(root, advise);
                (
                    diff.map(|diff| anstream::adapter::strip_str(&diff).to_string()),
                    "# No changes since HEAD.\n",
                )
            }
        };
        match text {
            Ok(text) if text.is_empty() => if_empty.to_owned(),
            Ok(text) => text,
            Err(error) => as_comments(&advise(error)),
        }
    }
}

fn as_comments(error: &Diagnostic) -> String {
    error.render(false).lines().map(|line| format!("# {line}\n")).collect()
}
