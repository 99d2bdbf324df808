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
        "Patch directives are ignored, rejected, or printed as data."
        => "`$patch`, `$retainKeys`, `$setElementOrder/x` and `$deleteFromPrimitiveList/x` work at any depth and \
            are never printed. `{$patch: delete}` removes any field.";
    Repair ListEdit "list-edit":
        "A `$patch: delete` item wipes a list that has no merge key."
        => "Only the matching items are removed.";
    Repair JsonAdd "json-add":
        "A JSON patch `add` fails under an absent or null parent, and for the whole object."
        => "The parent is created. It is an error if no schema knows the parent and its name looks like a typo of \
            a sibling's.";
    Repair JsonSelect "json-select":
        "A JSON patch can name a list item only by its index."
        => "`[field=value]` or `[=value]` picks the one item that matches exactly.";
    Repair InsideFile "inside-file":
        "A JSON patch cannot reach into a file in a ConfigMap or Secret. A replacement can only write to one, if it \
            is YAML or JSON and not in base64."
        => "The path [goes on into the file](patching.md#change-one-key-of-a-file), and the rest of its text is kept.";
    Repair ChartAmendment "chart-amendment":
        "An overlay cannot change the values or the version of a base's chart."
        => "An entry of `helmCharts` with a `releaseName` and no `name` \
            [amends that release](patching.md#change-one-value-of-a-bases-chart).";
    Repair PathPattern "path-pattern":
        "A path with `*` names no file."
        => "`resources`, `components`, a patch's `path` and a generator's `files` \
            [take `*` and `**`](patching.md#list-files-by-a-pattern).";
    Repair NullAsAbsent "null-as-absent":
        "A null instead of a map, list or name fails the build or loses a value."
        => "The null counts as absent.";
    Repair NullDeletes "null-deletes":
        "With a `target` or under `patchesStrategicMerge`, a null label or annotation becomes `\"null\"`. A JSON patch's \
            null stays too."
        => "It is deleted.";
    Repair MissingKey "missing-key":
        "In a merged list, an item without the merge key causes other items to be lost."
        => "An object's item is kept. In a patch, such an item is an error.";
    Repair Shape "shape":
        "A value cannot be overridden by one of another shape or type, and labels or annotations of the wrong \
            shape are emptied."
        => "Without a schema, the overriding value wins, also in chart values. Text that does not fit a \
            replacement target's type is written as a string, and `*` passes over items that the rest of its \
            path does not fit. Labels and annotations must be a map of scalars.";
    Repair MapKey "map-key":
        "A map key such as `8080` or `true` fails the build."
        => "Every key is read as text. A key that is itself a map, as in an unquoted `{{ x }}`, is an error.";
    Repair WholeInput "whole-input":
        "Some input is rejected, rounded or dropped."
        => "These are read correctly: UTF-16 with a byte order mark, CR line endings, JSON streams and escapes, \
            flow-style and empty JSON patches, long env lines, tabs, control characters, 64-bit integers, `stringData` in a \
            generator merge, unquoted numbers in a kustomization's text fields, a line of tabs, `?` and `:` between brackets, `%YAML`, \
            and numbers and bracketed keys in a var's or a replacement's path. So is a comment beside a key whose value a patch empties or puts in brackets. \
            If a chart's output or values repeat a key, the last wins. U+0085, U+2028, `!!binary`, and anchor and tag names \
            follow YAML 1.2.";
    Repair GenerateName "generate-name":
        "An object must have `metadata.name`."
        => "`metadata.generateName` identifies an object that has none.";
    Repair TagSuffix "tag-suffix":
        "`tagSuffix` is appended twice."
        => "It is appended once.";
    Repair EmbeddedDelimiter "embedded-delimiter":
        "A replacement ignores `delimiter` and `index` inside embedded JSON or YAML."
        => "They apply there too.";
    Repair EmbeddedComment "embedded-comment":
        "When a replacement writes into embedded YAML, a comment in an unusual place moves or is lost: beside an \
            anchor, inside `[]` or `{}`, between a key and its value, or in an overwritten map or list."
        => "The comment is kept, but may move. One in an overwritten map or list may go with it.";
    Repair NeedlessConflict "needless-conflict":
        "The build fails on a conflict that has an obvious resolution."
        => "A user's field spec overrides a built-in one. Identical local-config objects count as one. Inline \
            configs may share a name. An \
            ambiguous reference means the object from the nearest kustomization. A generator may merge into or \
            replace an object from its own kustomization's chart.";
    Repair FoldedEntry "folded-entry":
        "Wrong indentation joins two entries into one path. If that path exists, an entry is lost. A map or a list of \
            maps that is repeated in another case, as in `images` and `Images`, is blended item by item."
        => "It is an error.";
    Repair LeakedState "leaked-state":
        "A replacement or JSON patch that copies all of `metadata.annotations` prints kustomize's internal ones too, and one \
            chart's `apiVersions` are passed to the charts after it."
        => "Only the object's own annotations are copied, and each chart gets its own `apiVersions`.";
    Repair NewerField "newer-field":
        "`includeVolumeClaimTemplates` and the table `volumeClaimTemplateLabels` are rejected."
        => "They work as in later releases of kustomize.";
    Repair SelfCopy "self-copy":
        "A replacement that copies a map into a new field of that map copies the unfinished field too."
        => "The original map is copied.";
    Repair NoValues "no-values":
        "A Helm chart must have a `values.yaml`, which under `valuesInline` cannot be empty."
        => "It is optional, as in Helm.";
    Repair PluginHash "plugin-hash":
        "The hash suffix of a plugin's object, other than a ConfigMap or Secret, depends on comments, layout and \
            line numbers."
        => "It depends only on the content. The object is therefore renamed when you switch, so this repair gives \
            a warning.";
    Repair FluxFailure "flux-failure":
        "Flux's substitution fails on a value that makes the YAML invalid, such as `*.shop.test`, and on an unset \
            variable in the unused text after `:+` or `:?`."
        => "The value is a string, and unused text is not expanded.";
    Repair NeedsCorrection "needs-correction":
        "A patch or a replacement fails, since a field, an item or an earlier name that it needs has been lost."
        => "A correction keeps it, so the step works.";
    Repair NoCrash "no-crash":
        "kustomize panics or hangs."
        => "The obvious result, or an error that names the cause.";

    Correction ReplacedList "replaced-list":
        "A patch replaces a custom resource's whole list, although its merge keys are known."
        => "Lists [merge by their CRD's keys](patching.md#merge-a-custom-resources-lists), and pod templates as in \
            a Deployment. `openapi:` adds to the built-in schema.",
        "write out the whole merged list in the patch, or replace the list with a JSON patch";
    Correction RepeatedKey "repeated-key":
        "Any patch collapses list items that have equal keys. Under `valuesMerge: merge`, the first of a repeated key \
            in a chart's values wins."
        => "All items are kept. In a chart's values the last wins, as in Helm.",
        "give each item its own key, or change this object with JSON patches only";
    Correction PortProtocol "port-protocol":
        "A port without `protocol` is dropped, or its patch is ignored. So is another item without its second merge key."
        => "The protocol defaults to TCP. Another item takes the second key of its namesake.",
        "give every port a `protocol`, in the object and in its patches";
    Correction MovedItem "moved-item":
        "An item that a patch names jumps to the front of its list."
        => "It [keeps its position](reference/merging.md#the-order-of-a-merged-list) where order matters. Items in \
            one patch keep the patch's order among themselves, \
            unless that would put a variable behind one that uses it.",
        "list the items that come before it in the patch too; their names are enough";
    Correction DroppedNull "dropped-null":
        "Any patch drops a bare `key:`, and `valuesInline` loses its nulls."
        => "They are kept in custom resources and chart values. In a built-in kind they mean nothing, and are \
            dropped.",
        "write `null` after the key";
    Correction RetypedValue "retyped-value":
        "A written value's type depends on its text or on the old value's quotes."
        => "[The schema decides](reference/merging.md#the-type-of-a-written-value), or else how the value was \
            written.",
        "write the value with the type that the field needs, and use a JSON patch if the old value has another";
    Correction RespeltValue "respelt-value":
        "An unquoted date gains a time, a folded scalar gains a line, an inline patch loses its last line break, a \
            blank inside `{}` becomes `\"\"`, a number meant as text is reformatted, a comment gets into a \
            text of several lines, and a key such as `y` in a kustomization becomes `true`."
        => "The value is unchanged.",
        "put the value in quotes";
    Correction IgnoredReplace "ignored-replace":
        "`$patch: replace` on a keyed item or a whole object does nothing."
        => "It replaces.",
        "use a JSON patch with `op: replace`";
    Correction IgnoredNull "ignored-null":
        "With a `target` or under `patchesStrategicMerge`, `labels: null` and `annotations: null` do nothing."
        => "They remove the map. A bare `labels:` still does nothing.",
        "use a JSON patch with `op: remove`";
    Correction IgnoredWrite "ignored-write":
        "A replacement into embedded JSON or YAML does nothing if its path goes through `*` or a pattern."
        => "It writes to every match.",
        "list a path for each item, with its index or its exact name";
    Correction SharedLabel "shared-label":
        "Overwriting a label or annotation also changes the other copies that the same step added."
        => "Only the named field changes, but a selector keeps matching its template.",
        "set the other copies in a separate step, or change this one with a JSON patch";
    Correction OldSchema "old-schema":
        "Cluster-scoped kinds that are newer than Kubernetes 1.21, or have a CRD in the build, get a namespace. \
            Newer lists are replaced."
        => "Current scopes and merge keys are used.",
        "remove the namespace again with a JSON patch under `transformers`, or move the object out of this kustomization";
    Correction LostHistory "lost-history":
        "Removing or replacing all of an object's annotations makes it forget its earlier names and its hash."
        => "The hash is added, and references and patches find the object by its earlier names.",
        "change the annotations one by one";
    Correction DroppedField "dropped-field":
        "A generator with `behavior: merge` drops the old object's `type`, `immutable` and other fields. A \
            replacement into embedded YAML drops all documents but the first. A generator's config ignores `env`."
        => "They are kept.",
        "repeat the field in the generator, or add it with a patch";
    Correction DroppedAlias "dropped-alias":
        "With `valuesInline`, the fields that are YAML aliases in a chart's values file are lost."
        => "They are kept.",
        "move the inline values to a file under `additionalValuesFiles`";
    Correction ChartNamespace "chart-namespace":
        "A chart's object with no namespace gets none, and so its references break."
        => "It gets the release's namespace. One that the chart sets is kept.",
        "add `metadata.namespace` with a JSON patch";
    Correction LeakedLogin "leaked-login":
        "`buildMetadata` writes the password or token of a remote URL into annotations."
        => "The URL is written without it.",
        "take it out of the URL, and give it to a git credential helper";
    Correction MissedReference "missed-reference":
        "A reference keeps a renamed object's old name."
        => "[It is updated](reference/merging.md#references).",
        "list this field under `nameReference` in a `configurations` file";
    Correction WrongReference "wrong-reference":
        "A reference is changed to the new name of a different object, possibly of another kind."
        => "An object that still has the name wins. `resourceNames` follow only the rule's own resources, and a \
            reference with a `kind` follows only that kind.",
        "give the two objects different names from the start";
    Correction LooseMatch "loose-match":
        "A replacement's `[name=HOST]` also writes to `DB_HOST`, and one part of a `reject` entry is enough to \
            reject an object."
        => "An exact match, in any of the target's objects, excludes the others. All parts of a `reject` entry must \
            match, as in `select`.",
        "anchor the name, as in `[name=^HOST$]`";
    Correction StrayLabel "stray-label":
        "A custom kind named Service or Deployment gets fields that it does not have. An ExternalName Service, or \
            one with its own endpoints in the build, gets a selector."
        => "Built-in field specs match the API group too, and those Services get none.",
        "move this object to a kustomization that does not label selectors and templates";
    Correction MissedLabel "missed-label":
        "A Service's selector gets a label that the pods of a custom resource, such as a Rollout, lack."
        => "An embedded pod template and its selector are labelled as in a Deployment.",
        "list this field under `commonLabels` or `templateLabels` in a `configurations` file";
    Correction MissedImage "missed-image":
        "An image is skipped if it has a `sha512` digest or an unusual tag, or is in some image volumes or an \
            ephemeral container."
        => "An entry matches by name, in every pod spec.",
        "set this image with a patch";
    Correction FluxExpansion "flux-expansion":
        "In Flux's substitution `:+` and `:?` act as `:-`, an offset after a space is ignored, and \
            `${v/#a/}` removes nothing."
        => "They work as in a shell.",
        "put the whole result in a separate variable";
    Correction FluxRetyped "flux-retyped":
        "A substituted value is parsed again as YAML, so `8080` becomes a number in a string field, and `a #1` is \
            truncated."
        => "[String fields stay strings](reference/flux.md#the-type-of-a-value), and no value is truncated.",
        "start and end the text with `${quote}`, and set the variable `quote` to `'`";

    Mistake Unmatched "unmatched":
        "A patch target, delete item, `images` entry, replacement target or var matches nothing, or a replacement's \
            `[name=HOST]` matches only an item such as `DB_HOST`."
        => "Correct the name, or remove the entry.";
    Mistake IgnoredText "ignored-text":
        "Text has no effect: a repeated key, the second document of a kustomization or JSON patch, an empty patch \
            file, a misspelt or overridden field or item, or a label that a custom resource's selector holds back."
        => "Merge the duplicates, or correct the text.";
    Mistake EnvLiteral "env-literal":
        "An env file's quotes, `export` or trailing comment become part of the data, or a line is not `KEY=value`."
        => "Write `KEY=value` and nothing else.";
    Mistake UnhashedName "unhashed-name":
        "A generated object's name is copied before it gets its hash, or is referenced from another namespace."
        => "List the field under `nameReference`, use the same namespace, or set `disableNameSuffixHash`.";
    Mistake OutsidePeer "outside-peer":
        "An added label narrows a NetworkPolicy peer that matches no pod in the build."
        => "Select the peer with `matchExpressions`, which labels leave alone.";
    Mistake ClaimLabel "claim-label":
        "`includeTemplates` labels the immutable `volumeClaimTemplates`, which later kustomize releases stop doing."
        => "Set `includeVolumeClaimTemplates` to `true` or `false`.";
    Mistake NoBreakSpace "no-break-space":
        "A line is indented with no-break spaces, which become part of its key."
        => "Indent with ordinary spaces.";
    Mistake SkippedFunction "skipped-function":
        "A function is skipped because it needs `--enable-exec` or names no program."
        => "Pass `--enable-exec`, or remove the entry.";
    Mistake Deprecated "deprecated":
        "A kustomization uses `bases`, `vars`, `commonLabels`, `patchesStrategicMerge` or `patchesJson6902`."
        => "Move to `resources`, `replacements`, `labels` and `patches`.";
    Mistake FluxUnset "flux-unset":
        "A variable with no default is unset, or a `substituteFrom` entry cannot be looked up. Flux's \
            controller fails on both."
        => "Set the variable, give it a default, write `$${name}`, or pass `--vars`.";
    Mistake FluxSource "flux-source":
        "A Flux Kustomization is not rendered because its source is not available locally."
        => "Name a checkout of it with `--local-sources`.";
    Mistake FluxAbsent "flux-absent":
        "A Flux build reads a symbolic link or an ignored file, which the cluster's copy of the source lacks."
        => "Name the file itself, or change `.sourceignore`.";
    Mistake FluxEmpty "flux-empty":
        "A Flux Kustomization's directory has no manifests, so Flux's controller would prune all its objects."
        => "Correct the `path`, or add a `kustomization.yaml` with `resources: []`.";
    Mistake FluxUnknownField "flux-unknown-field":
        "An object of a built-in kind has an unknown field, but otherwise matches the cluster. The controller \
            adopts it, but will not create or change it."
        => "Correct the field's name or indentation.";
    Mistake NotRendered "not-rendered":
        "A HelmRelease or an Argo CD Application cannot be rendered without the cluster, a server or another program. \
            Or a patch is left out, since a masked secret is in its target."
        => "Give what the message asks for, or review that target by other means.";
    Mistake Unincluded "unincluded":
        "A manifest is next to a kustomization, but nothing includes it. Only `check` looks for this."
        => "List it, or delete it.";
    Mistake NoImage "no-image":
        "A container has no image, as when a patch misspells its name. Only `check` looks for this. In a built-in \
            kind it is an error."
        => "Correct the name, or give the image.";
    Mistake UnservedKind "unserved-kind":
        "Kubernetes, or the kind's CRD, does not serve this kind in this version. Only `check` looks for this."
        => "Correct the `kind`, or move to a version that is served.";
    Mistake TwoOwners "two-owners":
        "Two targets of one cluster deploy the same object. Only `check` looks for this."
        => "Leave it to one of them.";
    Mistake MissingReference "missing-reference":
        "An object names a source, ConfigMap, Secret, Service or account that nothing in its cluster makes. Only \
            `check` looks for this."
        => "Correct the name or the namespace, or add the object.";
    Mistake CrdOrder "crd-order":
        "A custom resource can be applied before its CRD. Only `check` looks for this."
        => "Add a `dependsOn`, or give it a later sync wave.";
    Mistake PlainSecret "plain-secret":
        "A Secret is not encrypted, in a repository that uses SOPS. Only `check` looks for this."
        => "Encrypt it, and change the values if they have been pushed.";
    Mistake UnusedAllow "unused-allow":
        "A `# krustomize: allow` comment silences nothing. Only `check` looks for this."
        => "Delete it, or move it to the line that the finding points to.";
    Mistake BadSchema "bad-schema":
        "A schema cannot be read or fetched, or one of its patterns or rules cannot be used. Only `check` looks \
            for this."
        => "Correct the schema, or its address.";

    Invalid UnknownField "unknown-field":
        "The schema has no such field."
        => "Correct its name or its indentation.";
    Invalid WrongType "wrong-type":
        "A value has the wrong type for its field."
        => "Quote a string, and leave a number or a boolean unquoted.";
    Invalid MissingField "missing-field":
        "A required field is absent or null, and has no default."
        => "Add it.";
    Invalid InvalidValue "invalid-value":
        "A value is not an allowed choice, is out of range, or lacks the form of a name, quantity or pattern."
        => "Correct it.";
    Invalid RepeatedItem "repeated-item":
        "Two items of a list have the same name, port or key."
        => "Remove or rename one.";
    Invalid FieldConflict "field-conflict":
        "Fields do not fit together, as when a selector misses its template, or a mount has no volume."
        => "Correct one of them.";
    Invalid BrokenRule "broken-rule":
        "A custom resource breaks a CEL rule of its CRD."
        => "Do what the rule's message says.";
    Invalid TooLarge "too-large":
        "An object, its data or its annotations are larger than the API server takes."
        => "Split it, or move the data elsewhere.";
}
