//! A tenant's kubeconfig, which may use nothing of the controller's own.

use kube::Config;
use kube::config::Kubeconfig;

use crate::failure::{Failure, Reason, Result};

/// Reads `bytes`, which messages call `name`. No message quotes them.
pub(crate) fn read(name: &str, bytes: &[u8], insecure_tls: bool) -> Result<Config> {
    let invalid = |why: &str| Reason::ReconciliationFailed.with_message(format!("{name} {why}"));
    let text = krustomize_yaml::decode(bytes).map_err(|_| invalid("is not text"))?.text;
    let kubeconfig = Kubeconfig::from_yaml(&text).map_err(|_| invalid("is not a kubeconfig"))?;
    if let Some((field, why)) = refused(&kubeconfig, insecure_tls).next() {
        return Err(Failure::unsupported(field, format!("{name} {why}")));
    }
    if kubeconfig.current_context.as_deref().unwrap_or_default().is_empty() {
        return Err(invalid("has no `current-context`"));
    }
    Config::try_from(kubeconfig)
        .map_err(|_| invalid("does not give its current context a valid `server` and certificate authority"))
}

fn refused(
    kubeconfig: &Kubeconfig,
    insecure_tls: bool,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    const FILE: &str = "may not read the controller's files; put the content in it";
    const PROGRAM: &str = "may not run a program or log in to a provider; give it a token or a certificate";
    const INSECURE: &str = "may not turn off verification without `--insecure-kubeconfig-tls`";
    let users = kubeconfig.auth_infos.iter().filter_map(|user| user.auth_info.as_ref()).flat_map(|user| {
        [
            (user.exec.is_some(), "user.exec", PROGRAM),
            (user.auth_provider.is_some(), "user.auth-provider", PROGRAM),
            (user.token_file.is_some(), "user.tokenFile", FILE),
            (user.client_certificate.is_some(), "user.client-certificate", FILE),
            (user.client_key.is_some(), "user.client-key", FILE),
        ]
    });
    let clusters = kubeconfig.clusters.iter().filter_map(|cluster| cluster.cluster.as_ref());
    let clusters = clusters.flat_map(move |cluster| {
        let is_insecure = cluster.insecure_skip_tls_verify == Some(true);
        [
            (cluster.certificate_authority.is_some(), "cluster.certificate-authority", FILE),
            (is_insecure && !insecure_tls, "cluster.insecure-skip-tls-verify", INSECURE),
        ]
    });
    users.chain(clusters).filter_map(|(is_set, field, why)| is_set.then_some((field, why)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kubeconfig(cluster: &str, user: &str) -> String {
        format!(
            "current-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
             clusters: [{{name: a, cluster: {{server: 'https://cluster.example.com', {cluster}}}}}]\n\
             users: [{{name: a, user: {{{user}}}}}]\n"
        )
    }

    fn refusal(text: &str) -> Failure {
        read("the kubeconfig", text.as_bytes(), false).expect_err("a refusal")
    }

    #[test]
    fn programs_and_files_are_refused_by_name() {
        for (cluster, user, field) in [
            ("", "exec: {command: login}", "user.exec"),
            ("", "auth-provider: {name: gcp}", "user.auth-provider"),
            ("", "tokenFile: token", "user.tokenFile"),
            ("", "client-certificate: a.crt", "user.client-certificate"),
            ("", "client-key: a.key", "user.client-key"),
            ("certificate-authority: ca.crt", "", "cluster.certificate-authority"),
            ("insecure-skip-tls-verify: true", "", "cluster.insecure-skip-tls-verify"),
        ] {
            assert_eq!(refusal(&kubeconfig(cluster, user)).reason, Reason::Unsupported(field.into()));
        }
    }

    #[test]
    fn it_is_read_as_people_save_it() {
        let text = kubeconfig("", "token: abc");
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16]
        {
            let config = read("it", &bytes, false).expect("a config");
            assert_eq!(config.cluster_url.host(), Some("cluster.example.com"));
        }
    }

    #[test]
    fn a_broken_one_is_not_quoted() {
        let failure = refusal("users: [{name: a, user: {token: hunter2");
        assert_eq!(failure.message, "the kubeconfig is not a kubeconfig");
    }
}
