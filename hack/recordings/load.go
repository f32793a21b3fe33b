package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

// recording is one reply of EC2 or of version 2 of Elastic Load Balancing.
type recording struct {
	source, action string
	status         int
	// code is set for an error.
	code string
	// A placebo file has fields, under the SDK's names. A cassette has the XML that AWS sent.
	fields map[string]any
	xml    string
}

var (
	placeboName = regexp.MustCompile(`^(ec2|elasticloadbalancing)\.(\w+)_\d+\.json$`)
	// classicReply tells a Classic Load Balancer's replies, whose files have the same names.
	classicReply = regexp.MustCompile(`"(LoadBalancerDescriptions|LoadBalancerAttributes)"`)
	errorCode    = regexp.MustCompile(`<Code>([^<]+)</Code>`)
)

func load(folders []string) (all []*recording, err error) {
	classic := map[string]bool{}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			name, extension := placeboName.FindStringSubmatch(filepath.Base(path)), filepath.Ext(path)
			if err != nil || entry.IsDir() || name == nil && extension != ".yml" && extension != ".yaml" {
				return err
			}
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			var found []*recording
			if name == nil {
				found, err = readCassette(path, data)
			} else {
				found, err = readPlacebo(path, actionName(name[1] == "ec2", name[2]), data)
				classic[series(path)] = classic[series(path)] || classicReply.Match(data)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			all = append(all, found...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	// A reply without fields does not show its version, so all go that were recorded beside a classic one.
	return slices.DeleteFunc(all, func(r *recording) bool { return classic[series(r.source)] }), nil
}

// actionName keeps apart the one name that both services have.
func actionName(isEC2 bool, action string) string {
	if isEC2 && action == "DescribeTags" {
		return "DescribeTags of EC2"
	}
	return action
}

// series is the same for the placebo files of one test and service.
func series(path string) string {
	return filepath.Join(filepath.Dir(path), placeboName.ReplaceAllString(filepath.Base(path), "$1"))
}

func readPlacebo(path, action string, data []byte) ([]*recording, error) {
	var file struct {
		Status int            `json:"status_code"`
		Data   map[string]any `json:"data"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	refusal, _ := file.Data["Error"].(map[string]any)
	code, _ := refusal["Code"].(string)
	withTimes(file.Data)
	return []*recording{{source: path, action: action, status: file.Status, code: code, fields: file.Data}}, nil
}

// withTimes turns placebo's times, which are objects, into text.
func withTimes(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = withTimes(value[i])
		}
	case map[string]any:
		if value["__class__"] == "datetime" {
			part := func(name string) int { n, _ := value[name].(float64); return int(n) }
			return time.Date(part("year"), time.Month(part("month")), part("day"), part("hour"), part("minute"), part("second"), 0, time.UTC).Format(time.RFC3339)
		}
		for name := range value {
			value[name] = withTimes(value[name])
		}
	}
	return value
}

func readCassette(path string, data []byte) (found []*recording, err error) {
	type message struct {
		Status struct{ Code int }
		Body   struct{ String string }
	}
	var cassette struct {
		Interactions []struct{ Request, Response message } `yaml:"http_interactions"`
	}
	if err := yaml.Unmarshal(data, &cassette); err != nil {
		return nil, err
	}
	for i, call := range cassette.Interactions {
		form, _ := url.ParseQuery(call.Request.Body.String) // Other services send JSON.
		version := form.Get("Version")
		if version != sandbox.EC2Version && version != sandbox.ELBVersion {
			continue
		}
		action := actionName(version == sandbox.EC2Version, form.Get("Action"))
		r := &recording{source: fmt.Sprintf("%s#%d", path, i+1), action: action, status: call.Response.Status.Code, xml: call.Response.Body.String}
		if code := errorCode.FindStringSubmatch(r.xml); code != nil && r.status >= 400 {
			r.code = code[1]
		}
		found = append(found, r)
	}
	return found, nil
}
