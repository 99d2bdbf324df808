//! Services, Ingresses and NetworkPolicies.

use super::meta;
use super::storage::absolute;
use crate::fault::Faults;
use crate::field::Field;
use crate::form::{Form, contains, parse_cidr, parse_ip};

pub(super) fn service<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    meta::labels(spec.get("selector"), faults);
    let (address, ports) = (spec.get("clusterIP"), spec.get("ports"));
    let is_headless = address.is("None") || spec.get("clusterIPs").items().any(|one| one.is("None"));
    if !is_headless {
        faults.form(address, Form::Ip);
    }
    service_ports(ports, faults);
    let Some(kind) = spec.get("type").text_or("ClusterIP") else { return };
    match kind {
        "ExternalName" => {
            faults.require(spec, "externalName");
            if spec
                .get("externalName")
                .text()
                .is_some_and(|name| !Form::DnsName.fits(name.trim_end_matches('.')))
            {
                faults.form(spec.get("externalName"), Form::DnsName);
            }
            faults.forbid(address, "when `type` is `ExternalName`");
        }
        "NodePort" | "LoadBalancer" if is_headless => {
            faults.conflict(address, format!("cannot be `None` when `type` is `{kind}`"))
        }
        _ if is_headless || !address.is_known() => {}
        _ => faults.require(spec, "ports"),
    }
    if kind == "ClusterIP" {
        for port in ports.each("nodePort").filter(|port| port.number() != Some(0.0)) {
            faults.forbid(port, "when `type` is `ClusterIP`");
        }
    }
    if kind != "LoadBalancer" {
        for key in ["loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"] {
            faults.forbid(spec.get(key), "unless `type` is `LoadBalancer`");
        }
    }
    let policy = spec.get("externalTrafficPolicy");
    if matches!(kind, "NodePort" | "LoadBalancer") || spec.get("externalIPs").is_filled() {
        faults.choice(policy, &["Cluster", "Local"]);
    } else {
        faults.forbid(policy, "for a Service that takes no traffic from outside");
    }
    if spec.get("sessionAffinity").is("ClientIP") {
        faults.range(spec.at(&["sessionAffinityConfig", "clientIP", "timeoutSeconds"]), 1.0, 86400.0);
    }
}

fn service_ports<'n>(ports: Field<'n>, faults: &mut Faults<'n>) {
    for port in ports.items() {
        if ports.items().nth(1).is_some() {
            faults.require(port, "name");
        }
        faults.form(port.get("appProtocol"), Form::LabelKey);
        faults.range(port.get("nodePort"), 0.0, 65535.0);
    }
    faults.unique(ports.each("name"), "ports");
    for key in ["port", "nodePort"] {
        let keyed = ports.items().filter_map(|port| {
            let number = port.get(key).text().filter(|number| *number != "0")?;
            Some(((number, port.get("protocol").text_or("TCP")?), port.get(key)))
        });
        faults.unique_by(keyed, |_| format!("two ports have the same `{key}` and `protocol`"));
    }
}

pub(super) fn ingress<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    if !spec.get("defaultBackend").is_set() {
        faults.require(spec, "rules");
    }
    for host in spec.get("rules").each("host").chain(spec.get("tls").each("hosts").flat_map(Field::items)) {
        match host.text() {
            Some(name) if host.key == "host" && parse_ip(name).is_some() => {
                faults.invalid(host, "must be a name, not an address")
            }
            Some(name) if name.strip_prefix("*.").is_some_and(|rest| Form::DnsName.fits(rest)) => {}
            _ => faults.form(host, Form::DnsName),
        }
    }
    for path in spec.get("rules").items().flat_map(|rule| rule.at(&["http", "paths"]).items()) {
        faults.require(path, "backend");
        absolute(path.get("path"), faults);
        if matches!(path.get("pathType").text(), Some("Exact" | "Prefix")) {
            faults.require(path, "path");
            let is_unclean = |text: &str| {
                ["//", "/./", "/../", "%2f", "%2F"]
                    .iter()
                    .any(|part| format!("{text}/").trim_end_matches("//").contains(part))
            };
            if path.get("path").text().is_some_and(is_unclean) {
                faults.invalid(path.get("path"), "cannot contain `//`, `%2F`, or `.` or `..` as a part");
            }
        }
    }
}

pub(super) fn backend<'n>(backend: Field<'n>, faults: &mut Faults<'n>) {
    faults.exactly_one(backend, &["service", "resource"]);
    if backend.get("service").is_filled() {
        faults.exactly_one(backend.at(&["service", "port"]), &["number", "name"]);
    }
}

pub(super) fn peer<'n>(peer: Field<'n>, faults: &mut Faults<'n>) {
    let selector = if peer.get("podSelector").is_set() { "podSelector" } else { "namespaceSelector" };
    faults.exactly_one(peer, &[selector, "ipBlock"]);
    let Some(range) = peer.at(&["ipBlock", "cidr"]).text().and_then(parse_cidr) else { return };
    for exception in peer.at(&["ipBlock", "except"]).items() {
        faults.form(exception, Form::Cidr);
        if exception
            .text()
            .and_then(parse_cidr)
            .is_some_and(|(start, length)| length <= range.1 || !contains(range, start))
        {
            faults.conflict(exception, "must be a part of `cidr`");
        }
    }
}

pub(super) fn policy_port<'n>(port: Field<'n>, faults: &mut Faults<'n>) {
    match port.get("port").number() {
        Some(first) => faults.range(port.get("endPort"), first, 65535.0),
        None if port.get("port").is_known() => {
            faults.forbid(port.get("endPort"), "unless `port` is a number")
        }
        None => {}
    }
}
