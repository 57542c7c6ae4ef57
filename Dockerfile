FROM --platform=$BUILDPLATFORM golang:1.26 AS build

# The folder of the main package. A custom build may be a module of its own, such as examples/contour.
ARG MAIN=cmd/dask-ingress
ARG VERSION=dev
ARG TARGETOS
ARG TARGETARCH

WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -C "$MAIN" -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/dask-ingress/dask-ingress/pkg/internal/cli.version=$VERSION" \
    -o /out/dask-ingress .

# The controller talks to the API server alone, whose CA the pod is given.
FROM scratch
COPY --from=build /out/dask-ingress /dask-ingress
COPY LICENSE /licenses/LICENSE
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/dask-ingress"]
CMD ["run"]
