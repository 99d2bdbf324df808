//! The functions that Argo CD adds to Go's: most of Sprig, and five of its own.

mod args;
mod collections;
mod encodings;
mod logic;
mod patterns;
mod text;

use std::sync::Arc;

use gotmpl::{FuncMap, TemplateError, Value, ValueFunc};

use self::args::{ANY, Args, Function};
use crate::limits::Work;

const TABLES: [&[Function]; 5] = [collections::ALL, encodings::ALL, logic::ALL, patterns::ALL, text::ALL];

const BUILT_IN: &str =
    "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery";

/// Sprig's functions whose result depends on chance or the clock.
const UNPREDICTABLE: &str = "ago bcrypt encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert \
    genSelfSignedCertWithKey genSignedCert genSignedCertWithKey htpasswd now randAlpha randAlphaNum randAscii \
    randBytes randInt randNumeric shuffle uuidv4";

/// The rest of Sprig.
const LACKING: &str = "abbrev abbrevboth add1f addf adler32sum b32dec b32enc biggest buildCustomCert camelcase ceil \
    chunk clean date dateInZone dateModify date_in_zone date_modify decryptAES derivePassword divf duration \
    durationRound floor hello htmlDate htmlDateInZone initials isAbs kebabcase maxf minf mulf mustChunk \
    mustDateModify mustSlice mustToDate must_date_modify osBase osClean osDir osExt osIsAbs round semver \
    semverCompare seq set sha1sum snakecase subf swapcase toDate toDecimal typeIs typeIsLike typeOf unixEpoch unset \
    untitle urlJoin urlParse wrap wrapWith";

/// Those that Sprig also has with `must` in front. They differ only in how they fail.
const WITH_MUST: &str = "append compact deepCopy first has initial last merge mergeOverwrite prepend push regexFind \
    regexFindAll regexMatch regexReplaceAll regexReplaceAllLiteral regexSplit rest reverse toJson toPrettyJson \
    toRawJson uniq without";

pub(super) fn all(work: &Work) -> FuncMap {
    let mut all = FuncMap::new();
    for &(name, arity, run) in TABLES.into_iter().flatten() {
        let work = work.clone();
        let function: ValueFunc = Arc::new(move |values: &[Value]| {
            let result = if arity == ANY || arity == values.len() {
                run(Args { values, work: &work })
            } else {
                Err(format!("it takes {arity} arguments, but got {}", values.len()))
            };
            result.map_err(|cause| TemplateError::Exec(format!("`{name}`: {cause}")))
        });
        if names(WITH_MUST, name) {
            all.insert(must(name), function.clone());
        }
        all.insert(name.to_owned(), function);
    }
    all
}

pub(super) fn is_in_argo(name: &str) -> bool {
    TABLES.into_iter().flatten().any(|function| function.0 == name)
        || [BUILT_IN, UNPREDICTABLE, LACKING].iter().any(|list| names(list, name))
        || WITH_MUST.split(' ').any(|plain| must(plain) == name)
}

pub(super) fn why_lacking(name: &str) -> String {
    let why = if names(UNPREDICTABLE, name) { "gives another result each time" } else { "is not supported" };
    format!("the template function `{name}` {why}")
}

fn names(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

fn must(name: &str) -> String {
    format!("must{}{}", name[..1].to_uppercase(), &name[1..])
}
