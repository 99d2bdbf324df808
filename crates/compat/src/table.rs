//! The table itself. A new difference is a new row here, and nowhere else.

use crate::Class;

macro_rules! differences {
    ($($class:ident $variant:ident $name:literal: $kustomize:literal => $remedy:literal;)*) => {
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

            /// The repair, the lossless result, or the advice, in Markdown.
            pub fn remedy(self) -> &'static str {
                match self { $(Self::$variant => $remedy,)* }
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
        => "The parent is made: a list before `-`, otherwise a map.";
    Repair JsonSelect "json-select":
        "A JSON patch can name a list item only by its index."
        => "`[field=value]` picks the one item that matches exactly.";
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
        "A value cannot be overridden by one of another shape or type."
        => "With no schema the overriding value wins. Text that does not fit the type of a replacement's \
            target is written as a string.";
    Repair MapKey "map-key":
        "A map key such as `8080` or `true` fails the build."
        => "Every key is its text.";
    Repair WholeInput "whole-input":
        "Some input is refused, rounded or dropped."
        => "All of it is read: UTF-16 with a byte order mark, CR line ends, JSON streams and escapes, \
            flow-style JSON patches, long env lines, tabs, control characters, 64-bit integers, and \
            `stringData` under a generator merge.";
    Repair GenerateName "generate-name":
        "An object must have `metadata.name`."
        => "`metadata.generateName` identifies an object that has none.";
    Repair TagSuffix "tag-suffix":
        "`tagSuffix` is appended twice."
        => "It is appended once.";
    Repair EmbeddedDelimiter "embedded-delimiter":
        "A replacement ignores `delimiter` and `index` inside embedded JSON or YAML."
        => "They hold there too.";
    Repair LeakedState "leaked-state":
        "A replacement that copies all of `metadata.annotations` prints kustomize's internal ones too."
        => "Only the object's own annotations are copied.";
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
    Repair NoCrash "no-crash":
        "kustomize panics or hangs."
        => "The evident result, or else an error that names the cause.";

    Quirk ReplacedList "replaced-list":
        "A patch replaces a custom resource's list, dropping what it does not repeat."
        => "Lists merge by the keys of the CRDs in the build or given with `--crd`. Embedded pod templates \
            merge, and follow renamed ConfigMaps and Secrets. `openapi:` adds to the built-in schema.";
    Quirk RepeatedKey "repeated-key":
        "Any patch collapses list items that have equal keys."
        => "They survive.";
    Quirk PortProtocol "port-protocol":
        "A port without `protocol` is dropped, or its patch is ignored."
        => "It counts as TCP.";
    Quirk DroppedNull "dropped-null":
        "Any patch drops a bare `key:` and the empty items of a merged list, and `valuesInline` loses its nulls."
        => "They survive.";
    Quirk RetypedValue "retyped-value":
        "The old quoting, or the text, decides the type of a written value."
        => "The type in the patch or the source holds.";
    Quirk RespeltValue "respelt-value":
        "An unquoted date gains a time, a folded scalar gains a line, a blank inside `{}` becomes `\"\"`, and \
         after a JSON patch 1000000 is copied into a string as `1e+06`."
        => "The value is untouched.";
    Quirk IgnoredReplace "ignored-replace":
        "`$patch: replace` on a keyed item or a whole object does nothing."
        => "It replaces.";
    Quirk SharedLabel "shared-label":
        "Overwriting one label also changes the selector that shares it."
        => "Only the named place changes.";
    Quirk OldSchema "old-schema":
        "Cluster-scoped kinds newer than Kubernetes 1.21 get a namespace, and newer lists are replaced."
        => "Current Kubernetes' scopes and merge keys hold.";
    Quirk IgnoredNull "ignored-null":
        "With a `target` or under `patchesStrategicMerge`, `labels: null` and `annotations: null` do nothing."
        => "They remove the map.";
    Quirk LostHistory "lost-history":
        "Removing or replacing all of an object's annotations makes it forget its earlier names and its hash."
        => "The hash is added, and references follow the object.";
    Quirk DroppedField "dropped-field":
        "A generator with `behavior: merge` drops the old object's `type`, `immutable` and other fields."
        => "They survive.";
    Quirk FluxExpansion "flux-expansion":
        "In Flux's substitution `:+` and `:?` act as `:-`, an offset after a space is ignored, and \
            `${v/#a/}` removes nothing."
        => "They work as in a shell.";
    Quirk FluxRetyped "flux-retyped":
        "Flux drops the quotes of `\"${n}\"` before it substitutes, so the value may become a number, a \
            boolean, null or a collection."
        => "A quoted value stays a string.";
    Quirk FluxOrigin "flux-origin":
        "Flux adds origin annotations when a kustomization file has no `resources`."
        => "Only `buildMetadata` adds them.";
    Quirk DroppedAlias "dropped-alias":
        "With `valuesInline`, the fields that are YAML aliases in a chart's values file are lost, even if overridden."
        => "They survive.";

    Mistake Unmatched "unmatched":
        "A patch target, delete item, `images` entry, replacement target or var matches nothing."
        => "Correct the name, or remove the entry.";
    Mistake IgnoredText "ignored-text":
        "Text has no effect: a repeated key, the second document of a kustomization or JSON patch, or a field or item that \
            is misspelt or overridden."
        => "Join the two, or correct it.";
    Mistake EnvLiteral "env-literal":
        "An env file's quotes, `export` or trailing comment become part of the data."
        => "Write `KEY=value` and nothing else.";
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

    // New rows go last, since a program may have cast a `Code` to a number.
    Quirk FluxUnknownField "flux-unknown-field":
        "Flux's controller drops the fields that a built-in kind does not have, and applies the rest."
        => "The controller refuses the object.";
}
