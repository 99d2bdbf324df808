//! The component that swaps the image.

use krustomize_build::{Engine, Memory, Options};

const COMPONENT: &str = include_str!("../../../../deploy/component/kustomization.yaml");

const KUSTOMIZATION: &str = "
resources: [gotk-components.yaml]
components: [krustomize]
images: [{name: krustomize-controller, newName: registry.example.com/krustomize-controller}]
sortOptions: {order: fifo}";

#[test]
fn it_swaps_only_the_controller_s_image_and_flux_can_build_it() {
    let deployment = |name| {
        format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, \
             spec: {{template: {{spec: {{containers: [{{name: manager, image: flux, args: [--log-level=info]}}]}}}}}}}}"
        )
    };
    let flux = ["kustomize-controller", "kustomize-controller-shard1", "source-controller"]
        .map(deployment)
        .join("\n---\n");
    let files = [
        ("kustomization.yaml", KUSTOMIZATION),
        ("gotk-components.yaml", &flux),
        ("krustomize/kustomization.yaml", COMPONENT),
    ];
    let engine = Engine::new(Memory::from_iter(files), Options::default());
    let build = engine.build(".").unwrap();
    // A repair would leave a note, and Flux's controller has none of them.
    assert!(build.diagnostics().is_empty());

    let containers = |object: &krustomize_build::Object| {
        serde_json::json!(object.node())["spec"]["template"]["spec"]["containers"].take()
    };
    let with_image =
        |image| serde_json::json!([{"name": "manager", "image": image, "args": ["--log-level=info"]}]);
    let ours = concat!("registry.example.com/krustomize-controller:", env!("CARGO_PKG_VERSION"));
    assert_eq!(
        build.objects().iter().map(containers).collect::<Vec<_>>(),
        [ours, ours, "flux"].map(with_image)
    );
}
