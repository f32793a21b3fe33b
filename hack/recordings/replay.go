package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/aws/smithy-go/middleware"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

// interceptor stands between the driver and the SDK. Send makes the call, and returns the SDK's output.
type interceptor func(action string, send func() (any, error)) (any, error)

// connect returns a driver whose requests never leave the process.
func connect(ctx context.Context, handler http.Handler, intercept interceptor) (*aws.Driver, error) {
	step := middleware.InitializeMiddlewareFunc("recordings", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
		out.Result, err = intercept(strings.TrimSuffix(reflect.TypeOf(in.Parameters).Elem().Name(), "Input"), func() (any, error) {
			sent, _, err := next.HandleInitialize(ctx, in)
			return sent.Result, err
		})
		return out, metadata, err
	})
	return aws.Connect(ctx, aws.Config{
		Region: sandbox.Region, AccessKeyID: sandbox.AccessKeyID, SecretAccessKey: sandbox.SecretAccessKey,
		Endpoint: "http://recordings.invalid", Transport: wire.Direct(handler),
		APIOptions: []func(*middleware.Stack) error{func(stack *middleware.Stack) error { return stack.Initialize.Add(step, middleware.Before) }},
	})
}

// reading holds what the driver makes of an account, by ID.
type reading map[string]map[string]any

// readAll uses every reader that the driver has for a list.
func readAll(ctx context.Context, driver *aws.Driver) (read reading, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	read = reading{}
	for _, info := range append(driver.Traits().Types, cloud.TypeInfo{Type: cloud.TypeImage}, cloud.TypeInfo{Type: "volume"}) {
		if info.ListedWith != "" {
			continue
		}
		found, err := driver.List(ctx, info.Type, "")
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			shown := *r
			shown.Native = nil
			read[r.ID] = fieldsOf(shown)
		}
	}
	return read, nil
}

var errNotListed = errors.New("no list makes this call")

// replayer answers one action from a recording, and the others as the sandbox did, so that the driver gets as far as asking.
type replayer struct {
	sample *sample
	driver *aws.Driver
	action string
	output any
	asked  bool
	// xml, while it is set, is served for the SDK to decode into output.
	xml string
}

func newReplayer(ctx context.Context, s *sample) (p *replayer, err error) {
	p = &replayer{sample: s}
	login := sandbox.New(sandbox.Options{})
	p.driver, err = connect(ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.xml == "" {
			login.ServeHTTP(w, r)
			return
		}
		_, _ = io.WriteString(w, p.xml) // It goes to memory.
	}), p.answer)
	return p, err
}

func (p *replayer) answer(action string, send func() (any, error)) (any, error) {
	switch {
	case action != p.action:
		return p.sample.standing[action], nil
	case p.xml == "":
		p.asked = true
		return p.output, nil
	}
	output, err := send()
	p.output, p.xml = output, ""
	return p.sample.standing[action], err
}

// decode returns the fields that the SDK has of a reply.
func (p *replayer) decode(ctx context.Context, r *recording) (map[string]any, error) {
	if r.xml == "" {
		output, err := p.outputOf(r.action, r.fields)
		return fieldsOf(output), err
	}
	p.action, p.xml, p.output = r.action, r.xml, nil
	defer func() { p.xml = "" }()
	if _, err := readAll(ctx, p.driver); err != nil || p.output != nil {
		return fieldsOf(p.output), err
	}
	return nil, errNotListed
}

// outputOf makes the reply the last page.
func (p *replayer) outputOf(action string, fields map[string]any) (any, error) {
	output := reflect.New(p.sample.outputs[action]).Interface()
	data, err := json.Marshal(without(without(fields, "NextToken"), "NextMarker"))
	if err != nil {
		return nil, err
	}
	return output, json.Unmarshal(data, output)
}

func (p *replayer) read(ctx context.Context, action string, fields map[string]any) (read reading, err error) {
	p.action, p.asked = action, false
	if p.output, err = p.outputOf(action, fields); err != nil {
		return nil, err
	}
	if read, err = readAll(ctx, p.driver); err == nil && !p.asked {
		return nil, errNotListed
	}
	return read, err
}
