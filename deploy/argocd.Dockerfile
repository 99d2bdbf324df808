# An init container that gives Argo CD's repo server the static binary. See docs/switching.md.
# The context holds amd64/krustomize and arm64/krustomize.
FROM busybox:1.37-musl
ARG TARGETARCH
COPY --chmod=755 $TARGETARCH/krustomize /usr/local/bin/
# The user that Argo CD's own containers run as.
USER 999
CMD ["cp", "/usr/local/bin/krustomize", "/custom-tools/"]
