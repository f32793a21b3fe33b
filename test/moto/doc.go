// Package moto runs the AWS driver against moto, an emulator that others wrote,
// which checks the shape of requests. Its tests need the e2e build tag and moto_server on PATH.
package moto
