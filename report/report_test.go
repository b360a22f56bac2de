package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestEveryMessageRenders(t *testing.T) {
	for code, e := range catalogue {
		fault, blanks := New(code), blank.FindAllString(e.message+e.remedy, -1)
		for _, name := range blanks {
			fault = fault.With(strings.Trim(name, "{}"), "<"+strings.Trim(name, "{}")+">")
		}
		for _, name := range blanks {
			if !strings.Contains(fault.Error(), "<"+strings.Trim(name, "{}")+">") {
				t.Errorf("%s does not show %s: %s", code, name, fault)
			}
		}
		if fault.Message() == "" || strings.ContainsAny(fault.Error()+New(code).Error(), "{}‹›") {
			t.Errorf("%s is malformed: %s", code, fault)
		}
		if e.class > Usage && e.remedy == "" {
			t.Errorf("%s does not say what to do", code)
		}
		var back Fault
		if text, err := json.Marshal(fault); err != nil || json.Unmarshal(text, &back) != nil || !reflect.DeepEqual(&back, fault) {
			t.Errorf("%s does not survive a receipt: %s, %v", code, text, err)
		}
	}
}

func TestEveryCodeHasAMessage(t *testing.T) {
	for _, file := range []string{"catalogue.go", "keys.go", "media.go", "sources.go", "web.go", "../schema/parse.go"} {
		source, err := os.ReadFile(file)
		codes := regexp.MustCompile(`(?:Code|Misfit) = "(.+)"`).FindAllSubmatch(source, -1)
		if len(codes) == 0 {
			t.Fatalf("no codes in %s: %v", file, err)
		}
		for _, code := range codes {
			if _, known := catalogue[Code(code[1])]; !known {
				t.Errorf("%s has no message", code[1])
			}
		}
	}
}

func TestValuesStayText(t *testing.T) {
	got := New(RepeatedKey, "table", "表{key}‹x›", "key", "\x1b[2J\n\u202e").Message()
	if want := `表{key}‹x› has more than one row with the key \x1b[2J\n\u202e.`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheSenderSeesNothingLocal(t *testing.T) {
	faults := Faults{New(RowRejected, "table", "item", "key", "id=1", "local", "our secret")}
	text, err := json.Marshal(faults.ForSender())
	if err != nil || strings.Contains(string(text), "secret") || !strings.Contains(string(text), "item, row id=1: the database rejected it") {
		t.Errorf("got %s, %v", text, err)
	}
	if !strings.Contains(faults.Error(), "our secret") {
		t.Errorf("the receiver lost its detail: %v", faults)
	}
}

func TestClassOf(t *testing.T) {
	for want, err := range map[Class]error{
		0: nil, Failure: errors.New("disk full"), Busy: fmt.Errorf("wrapped: %w", New(Locked)), OutOfSequence: Faults{New(Gap), New(NoKey)},
	} {
		if got := ClassOf(err); got != want {
			t.Errorf("%v: got %d, want %d", err, got, want)
		}
	}
	if got := ClassOf(New("from.a.later.version")); got != Failure {
		t.Errorf("an unknown code has class %d", got)
	}
}

func TestFaultsAreBounded(t *testing.T) {
	var faults Faults
	for range MaxFaults {
		faults.Add(New(NoKey), New(NoKey), New(NoKey))
	}
	if len(faults) != MaxFaults || !faults.Full() {
		t.Errorf("the list has %d", len(faults))
	}
}
