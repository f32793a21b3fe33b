package cloud

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/berth/berth/internal/sandbox/wire"
)

func post(ctx context.Context, handler http.HandlerFunc, log io.Writer) (int, error) {
	transport := &Transport{
		Base: wire.Direct(handler), Log: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Limiter:  func(*http.Request) *rate.Limiter { return rate.NewLimiter(rate.Inf, 1) },
		IsWrite:  func(*http.Request) bool { return true },
		Describe: func(r *http.Request) string { return r.URL.Path },
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1/ports", strings.NewReader("hunter2"))
	request.Header.Set("X-Auth-Token", "hunter2")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestThrottledRequestIsResentWholeAfterRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, log := time.Now(), &bytes.Buffer{}
		status, err := post(t.Context(), func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Openstack-Request-Id", "req-1")
			if body, _ := io.ReadAll(r.Body); string(body) != "hunter2" {
				t.Errorf("the body arrived as %q", body)
			}
			if time.Since(began) == 0 {
				w.Header().Set("Retry-After", "7")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}, log)
		if status != http.StatusOK || time.Since(began) < 7*time.Second {
			t.Errorf("status %d, error %v, after %v", status, err, time.Since(began))
		}
		if !strings.Contains(log.String(), "req-1") || strings.Contains(log.String(), "hunter2") {
			t.Errorf("the log lacks the request ID or has a secret: %s", log)
		}
	})
}

func TestARunThatMayNotPauseWaitsOutOnlyABriefThrottle(t *testing.T) {
	for retryAfter, want := range map[int]int{1: http.StatusOK, 30: http.StatusTooManyRequests} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			status, err := post(WithoutPauses(t.Context()), func(w http.ResponseWriter, _ *http.Request) {
				if time.Since(began) < time.Duration(retryAfter)*time.Second {
					w.Header().Set("Retry-After", strconv.Itoa(retryAfter))
					w.WriteHeader(http.StatusTooManyRequests)
				}
			}, io.Discard)
			if status != want || time.Since(began) > longestPacing {
				t.Errorf("with Retry-After %d: status %d, error %v, after %v", retryAfter, status, err, time.Since(began))
			}
		})
	}
}

func TestGateIsCheckedBeforeEachResend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrived := 0
		ctx := WithGate(t.Context(), func() error {
			if arrived > 0 {
				return errors.New("lease lost")
			}
			return nil
		})
		_, err := post(ctx, func(w http.ResponseWriter, _ *http.Request) {
			arrived++
			w.WriteHeader(http.StatusTooManyRequests)
		}, io.Discard)
		if arrived != 1 || err == nil || ClassOf(err) != Retry {
			t.Errorf("%d requests arrived, error %v", arrived, err)
		}
	})
}

func TestWriteInFlightOutlivesItsCaller(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	status, err := post(ctx, func(w http.ResponseWriter, r *http.Request) {
		if cancel(); r.Context().Err() == nil {
			w.WriteHeader(http.StatusCreated)
		}
	}, io.Discard)
	if status != http.StatusCreated {
		t.Errorf("status %d, error %v", status, err)
	}
}

func TestWhyEndedNamesOnlyAnErrorThatStillStands(t *testing.T) {
	for want, statuses := range map[string][]int{
		"context canceled (the cloud's last error was /ports: 503 Service Unavailable)": {http.StatusConflict, http.StatusServiceUnavailable},
		"context canceled": {http.StatusServiceUnavailable, http.StatusOK},
	} {
		ctx, cancel := context.WithCancel(WithLastError(t.Context()))
		for _, status := range statuses {
			if _, err := post(ctx, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }, io.Discard); err != nil {
				t.Fatal(err)
			}
		}
		cancel()
		if err := WhyEnded(ctx); err.Error() != want || !errors.Is(err, context.Canceled) {
			t.Errorf("after %v: %v", statuses, err)
		}
	}
}
