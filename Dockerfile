# The image of berth-controller. It is untested: no test builds or runs it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /berth-controller ./cmd/berth-controller

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /berth-controller /berth-controller
USER 65532:65532
ENTRYPOINT ["/berth-controller"]
