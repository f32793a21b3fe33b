package audit_test

import "testing"

func TestAnInstanceThatAServiceHidesIsNotTakenForGone(t *testing.T) {
	onAWS(t, func(s *scene) {
		if err := s.aws.Edit("instance", s.ID("server"), func(fields map[string]any) {
			fields["operator"] = map[string]any{"managed": true, "hiddenByDefault": true}
		}); err != nil {
			t.Fatal(err)
		}
		report := s.audit()
		s.want(report, "live interface", "", "")
		s.want(report, "own address", "", "")
	})
}
