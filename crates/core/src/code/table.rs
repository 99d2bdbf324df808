//! The table itself. A new difference is a new row here, and nowhere else.

use crate::Class;

macro_rules! differences {
    ($($class:ident $variant:ident $name:literal: $kustomize:literal => $remedy:literal $(, $advice:literal)?;)*) => {
        /// One difference from kustomize, or one likely mistake.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $kustomize] $variant,)*
        }

        impl Code {
            /// Every row.
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),*].into_iter()
            }

            /// The name that messages and flags use.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What krustomize does about it.
            pub fn class(self) -> Class {
                match self { $(Self::$variant => Class::$class,)* }
            }

            /// What happens under kustomize, in Markdown.
            pub fn symptom(self) -> &'static str {
                match self { $(Self::$variant => $kustomize,)* }
            }

            /// The right result or, for a mistake, what to do, in Markdown.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)* }
            }

            /// For a correction, how to write the files so that kustomize gives the right result too.
            pub fn advice(self) -> Option<&'static str> {
                match self { $(Self::$variant => None $(.or(Some($advice)))?,)* }
            }
        }
    };
}

differences! {
    Repair Directive "directive":
        "Patch directives are ignored, refused, or printed as data."
        => "`$patch`, `$retainKeys`, `$setElementOrder/x` and `$deleteFromPrimitiveList/x` are obeyed at any \
            depth and never printed. `{$patch: delete}` removes a field whatever it holds.";
    Repair ListEdit "list-edit":
        "A `$patch: delete` item wipes a list that has no merge key."
        => "The patch edits the list: the matching items go and the others stay.";
    Repair JsonAdd "json-add":
        "A JSON patch `add` fails under an absent or null parent."
        => "The parent is made: a list before `-`, otherwise a map. A parent that no schema knows, and whose name \
            is a slip for a sibling's, is an error.";
    Repair JsonSelect "json-select":
        "A JSON patch can name a list item only by its index."
        => "`[field=value]` or `[=value]` picks the one item that matches exactly.";
    Repair NullAsAbsent "null-as-absent":
        "A null where a map, list or name is due fails the build or swallows a value."
        => "The null counts as absent.";
    Repair NullDeletes "null-deletes":
        "With a `target` or under `patchesStrategicMerge`, a null label or annotation becomes `\"null\"`."
        => "It is deleted.";
    Repair MissingKey "missing-key":
        "In a merged list, an item without the merge key destroys its neighbours."
        => "The object's item survives. Such an item in a patch is an error.";
    Repair Shape "shape":
        "A value cannot be overridden by one of another shape or type, and labels or annotations of the wrong \
            shape are emptied."
        => "With no schema the overriding value wins. Text that does not fit the type of a replacement's \
            target is written as a string. Labels or annotations that are no map, or hold a map or list, are an error.";
    Repair MapKey "map-key":
        "A map key such as `8080` or `true` fails the build."
        => "Every key is its text. A key that is itself a map, as in an unquoted `{{ x }}`, is an error.";
    Repair WholeInput "whole-input":
        "Some input is refused, rounded or dropped."
        => "All of it is read: UTF-16 with a byte order mark, CR line ends, JSON streams and escapes, \
            flow-style JSON patches, long env lines, tabs, control characters, 64-bit integers, and \
            `stringData` under a generator merge. A kustomization's text field takes an unquoted number as \
            written. In a chart's output the last of two equal keys wins. A var's path may bracket a key. \
            U+0085, U+2028, `!!binary` and the names of anchors and tags are read as YAML 1.2 has them.";
    Repair GenerateName "generate-name":
        "An object must have `metadata.name`."
        => "`metadata.generateName` identifies an object that has none.";
    Repair TagSuffix "tag-suffix":
        "`tagSuffix` is appended twice."
        => "It is appended once.";
    Repair EmbeddedDelimiter "embedded-delimiter":
        "A replacement ignores `delimiter` and `index` inside embedded JSON or YAML."
        => "They hold there too.";
    Repair EmbeddedComment "embedded-comment":
        "When a replacement writes into embedded YAML, a comment in an unusual place moves or is lost: beside an \
            anchor, inside `[]` or `{}`, or between a key and its value."
        => "It stays in the text, though not always in the same place.";
    Repair NeedlessConflict "needless-conflict":
        "The build fails on a conflict that has an evident answer."
        => "A user's field spec wins over a built-in one. Equal copies of a local-config object are one. A \
            reference that fits several objects means the one from the nearest kustomization. A generator may \
            merge into or replace an object of its own kustomization's chart.";
    Repair FoldedEntry "folded-entry":
        "Two entries that a wrong indent has folded into one path can name a third place, and so drop an entry."
        => "It is an error.";
    Repair LeakedState "leaked-state":
        "A replacement that copies all of `metadata.annotations` prints kustomize's internal ones too, and one \
            chart's `apiVersions` are passed to the charts after it."
        => "Only the object's own annotations are copied, and each chart gets its own `apiVersions`.";
    Repair NewerField "newer-field":
        "`includeVolumeClaimTemplates` and the table `volumeClaimTemplateLabels` are refused."
        => "They work as in later releases of kustomize.";
    Repair SelfCopy "self-copy":
        "A replacement that copies a map into a new field of that map copies the half-made field too."
        => "The map is copied as it was.";
    Repair NoValues "no-values":
        "A Helm chart must have a `values.yaml`."
        => "It may have none, as in Helm.";
    Repair PluginHash "plugin-hash":
        "The hash suffix of a plugin's object that is no ConfigMap or Secret changes with its comments, layout \
            and line numbers."
        => "It depends on the object's content alone. The name therefore differs from kustomize's, so this \
            repair is a warning.";
    Repair FluxFailure "flux-failure":
        "Flux's substitution fails on a value that is not valid YAML where it lands, such as `*.shop.test`, and \
            on an unset variable in the unused text after `:+` or `:?`."
        => "The value is a string, and unused text is not expanded.";
    Repair NoCrash "no-crash":
        "kustomize panics or hangs."
        => "The evident result, or else an error that names the cause.";

    Correction ReplacedList "replaced-list":
        "A patch replaces a custom resource's list although its keys are known, and drops what it does not repeat."
        => "Lists merge by the keys of the CRDs in the build or given with `--crd`, and an embedded pod template \
            merges as a Deployment's does. `openapi:` adds to the built-in schema. `$patch: replace` replaces.",
        "repeat the whole list in the patch, or use a JSON patch";
    Correction RepeatedKey "repeated-key":
        "Any patch collapses list items that have equal keys."
        => "They survive.",
        "give each item its own key, or change this object with JSON patches only";
    Correction PortProtocol "port-protocol":
        "A port without `protocol` is dropped, or its patch is ignored."
        => "It is TCP.",
        "give every port a `protocol`, in the object and in its patches";
    Correction MovedItem "moved-item":
        "An item that a patch names jumps to the front of its list."
        => "It keeps its place in `initContainers`, and in `env` it stays behind the variables that it expands. \
            Items that one patch names keep the patch's order among themselves.",
        "list the items that come before it in the patch too; their names are enough";
    Correction DroppedNull "dropped-null":
        "Any patch drops a bare `key:`, and `valuesInline` loses its nulls."
        => "They survive in custom resources and chart values. In a built-in kind they mean nothing, and are dropped.",
        "write `null` after the key";
    Correction RetypedValue "retyped-value":
        "The old quoting, or the text, decides the type of a written value."
        => "[The schema decides](patching.md#the-type-of-a-written-value), and otherwise what was written.",
        "write the value with the type that the field needs, and use a JSON patch if the old value has another";
    Correction RespeltValue "respelt-value":
        "An unquoted date gains a time, a folded scalar gains a line, an inline patch loses its last line break, \
            a blank inside `{}` becomes `\"\"`, a number that stands for text is respelt, and a key such as `y` \
            in a kustomization becomes `true`."
        => "The value is untouched.",
        "put the value in quotes";
    Correction IgnoredReplace "ignored-replace":
        "`$patch: replace` on a keyed item or a whole object does nothing."
        => "It replaces.",
        "use a JSON patch with `op: replace`";
    Correction IgnoredNull "ignored-null":
        "With a `target` or under `patchesStrategicMerge`, `labels: null` and `annotations: null` do nothing."
        => "They remove the map.",
        "use a JSON patch with `op: remove`";
    Correction IgnoredWrite "ignored-write":
        "A replacement into embedded JSON or YAML does nothing if its path has `*` or a pattern on the way."
        => "It writes to every match.",
        "list a path for each item, with its index or its exact name";
    Correction SharedLabel "shared-label":
        "Overwriting a label or annotation also changes the other places that got it in the same step."
        => "Only the named place changes, but a selector goes on matching its template.",
        "set the other places in a step of their own, or change this one with a JSON patch";
    Correction OldSchema "old-schema":
        "Cluster-scoped kinds that are newer than Kubernetes 1.21, or have a CRD in the build, get a namespace. \
            Newer lists are replaced."
        => "Current scopes and merge keys hold.",
        "remove the namespace again with a JSON patch under `transformers`, or move the object out of this kustomization";
    Correction LostHistory "lost-history":
        "Removing or replacing all of an object's annotations makes it forget its earlier names and its hash."
        => "The hash is added, and references and patches find the object by its earlier names.",
        "change the annotations one by one";
    Correction DroppedField "dropped-field":
        "A generator with `behavior: merge` drops the old object's `type`, `immutable` and other fields. A \
            replacement into embedded YAML drops all documents but the first."
        => "They survive.",
        "repeat the field in the generator, or add it with a patch";
    Correction DroppedAlias "dropped-alias":
        "With `valuesInline`, the fields that are YAML aliases in a chart's values file are lost."
        => "They survive.",
        "move the inline values to a file under `additionalValuesFiles`";
    Correction ChartNamespace "chart-namespace":
        "A chart's object with no namespace gets none, and so its references break."
        => "It gets the release's. A namespace that the chart wrote stays.",
        "add `metadata.namespace` with a JSON patch";
    Correction LeakedLogin "leaked-login":
        "`buildMetadata` writes the password or token of a remote URL into annotations."
        => "The URL is written without it.",
        "take it out of the URL, and give it to a git credential helper";
    Correction MissedReference "missed-reference":
        "A reference keeps a name that its object no longer has."
        => "[It follows](patching.md#references), if an object of that kind and namespace had the name in the \
            build and none has it now.",
        "list this field under `nameReference` in a `configurations` file";
    Correction WrongReference "wrong-reference":
        "A reference moves to a renamed sibling, or takes the name of an object of another kind."
        => "An object that still has the name wins. `resourceNames` follow only the rule's own resources, and a \
            reference with a `kind` follows only that kind.",
        "give the two objects different names from the start";
    Correction LooseMatch "loose-match":
        "A replacement's `[name=HOST]` also writes to `DB_HOST`, and one part of a `reject` entry is enough to \
            reject an object."
        => "An exact match excludes the others. All parts of a `reject` entry must match, as in `select`.",
        "anchor the name, as in `[name=^HOST$]`";
    Correction StrayLabel "stray-label":
        "A custom kind that is called Service or Deployment gets invented fields. An ExternalName Service, or one \
            with its own endpoints in the build, gets a selector."
        => "Built-in field specs match the API group too, and those Services get none.",
        "move this object to a kustomization that does not label selectors and templates";
    Correction MissedLabel "missed-label":
        "A Service's selector gets a label that the pods of a custom resource, such as a Rollout, lack."
        => "An embedded pod template, and the selector beside it, are labelled as a Deployment's are.",
        "list this field under `commonLabels` or `templateLabels` in a `configurations` file";
    Correction MissedImage "missed-image":
        "An image is passed over if it has a `sha512` digest or an unusual tag, or lies in some image volumes or \
            an ephemeral container."
        => "An entry matches by name, in every pod spec.",
        "set this image with a patch";
    Correction FluxExpansion "flux-expansion":
        "In Flux's substitution `:+` and `:?` act as `:-`, an offset after a space is ignored, and \
            `${v/#a/}` removes nothing."
        => "They work as in a shell.",
        "put the whole result in a variable of its own";
    Correction FluxRetyped "flux-retyped":
        "A substituted value is read again as YAML, so `8080` becomes a number in a string field, and `a #1` \
            loses its end."
        => "A field that the schema makes a string stays one. Elsewhere the text decides, as in Flux, unless that \
            would cut it or fail.",
        "write `${quote}${name}${quote}`, and set the variable `quote` to `\"`";

    Mistake Unmatched "unmatched":
        "A patch target, delete item, `images` entry, replacement target or var matches nothing."
        => "Correct the name, or remove the entry.";
    Mistake IgnoredText "ignored-text":
        "Text has no effect: a repeated key, the second document of a kustomization or JSON patch, a patch file that \
            holds nothing, or a field or item that is misspelt or overridden."
        => "Join the two, or correct it.";
    Mistake EnvLiteral "env-literal":
        "An env file's quotes, `export` or trailing comment become part of the data, or a line is no `KEY=value`."
        => "Write `KEY=value` and nothing else.";
    Mistake UnhashedName "unhashed-name":
        "A generated object's name is copied before it gets its hash, or its user lies in another namespace."
        => "List the field under `nameReference`, give both one namespace, or set `disableNameSuffixHash`.";
    Mistake OutsidePeer "outside-peer":
        "A label narrows a NetworkPolicy's peer that matches no pod of the build."
        => "Select the peer with `matchExpressions`, which labels leave alone.";
    Mistake ClaimLabel "claim-label":
        "`includeTemplates` labels the immutable `volumeClaimTemplates`, which later kustomize releases stop doing."
        => "Set `includeVolumeClaimTemplates` to `true` or `false`.";
    Mistake NoBreakSpace "no-break-space":
        "A line is indented with no-break spaces, which become part of its key."
        => "Indent with ordinary spaces.";
    Mistake SkippedFunction "skipped-function":
        "An exec function does nothing without `--enable-exec`, nor does a function that names no program."
        => "Pass `--enable-exec`, or remove the entry.";
    Mistake Deprecated "deprecated":
        "A kustomization uses `bases`, `vars`, `commonLabels`, `patchesStrategicMerge` or `patchesJson6902`."
        => "Move to `resources`, `replacements`, `labels` and `patches`.";
    Mistake FluxUnset "flux-unset":
        "A variable with no default is unset, or a `substituteFrom` entry cannot be looked up. Flux's \
            controller fails on both."
        => "Set the variable, give it a default, write `$${name}`, or pass `--vars`.";
    Mistake FluxSource "flux-source":
        "A Flux Kustomization is not rendered, since its source is not at hand."
        => "Name a checkout of it with `--local-sources`.";
    Mistake FluxAbsent "flux-absent":
        "A Flux build reads a symbolic link or an ignored file, which the cluster's copy of the source lacks."
        => "Name the file itself, or change `.sourceignore`.";
    Mistake FluxEmpty "flux-empty":
        "A Flux Kustomization's directory holds no manifests, so Flux's controller prunes all that it has applied."
        => "Correct the `path`, or add a `kustomization.yaml` with `resources: []`.";
    Mistake FluxUnknownField "flux-unknown-field":
        "A built-in kind has no such field, and the cluster has the object as it is without it. The controller adopts \
            that object, but refuses to create or change one."
        => "Correct its name or its indentation.";
    Mistake Unincluded "unincluded":
        "A manifest lies beside a kustomization, and nothing includes it. Only `check` looks for this."
        => "List it, or delete it.";
    Mistake NoImage "no-image":
        "A container has no image, as when a patch misspells its name. Only `check` looks for this."
        => "Correct the name, or give the image.";
    Mistake UnservedKind "unserved-kind":
        "Kubernetes, or the kind's CRD, does not serve this kind in this version. Only `check` looks for this."
        => "Correct the `kind`, or move to a version that is served.";

    Invalid UnknownField "unknown-field":
        "The schema has no such field."
        => "Correct its name or its indentation.";
    Invalid WrongType "wrong-type":
        "A value is not of the field's type."
        => "Quote a string, and leave a number or a boolean unquoted.";
    Invalid MissingField "missing-field":
        "A required field is absent or null, and has no default."
        => "Add it.";
    Invalid InvalidValue "invalid-value":
        "A value is not one of the field's choices, not a quantity, not base64, or too large."
        => "Correct it.";
}
