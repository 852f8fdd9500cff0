FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# With .git, so that --version names the commit.
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/streamsqld ./cmd/streamsqld && mkdir -p /out/root/data /out/root/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /out/root/ /
COPY --from=build /out/streamsqld /usr/local/bin/streamsqld
USER 65532:65532
WORKDIR /data
VOLUME /data
ENV STREAMSQL_DATA_DIR=/data/streamsql STREAMSQL_LISTEN=0.0.0.0:5455 STREAMSQL_HTTP=0.0.0.0:5456
EXPOSE 5455 5456
ENTRYPOINT ["/usr/local/bin/streamsqld"]
