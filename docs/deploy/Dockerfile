# From the root of the repository:
#   docker build -f docs/deploy/Dockerfile --build-arg VERSION=v1.2.3 -t sluice .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=1 go build -trimpath -buildvcs=false \
      -ldflags="-s -w -X github.com/sluice-console/sluice/internal/build.version=${VERSION}" \
      -o /out/sluice ./cmd/sluice \
    && mkdir /out/data

# SQLite needs the C library, which this image has, with root certificates and no shell.
# So it serves and administers, but cannot run sluice lab, which starts its processes through /bin/sh.
FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=build /out/sluice /usr/local/bin/sluice
COPY --from=build --chown=nonroot:nonroot /out/data /data
ENV SLUICE_DATA=/data SLUICE_LISTEN=0.0.0.0:8080 SLUICE_LOG_FORMAT=json
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/sluice"]
CMD ["serve"]
