package reports

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestEveryFieldOfTheJSONIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/report-format.md")
	if err != nil {
		t.Fatal(err)
	}
	manual := strings.ReplaceAll(string(page), "[]`", "`")
	var check func(typ reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			check(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if name != "" && !strings.Contains(manual, "`"+name+"`") {
					t.Errorf("docs/report-format.md lacks the field %s of %s", name, typ)
				}
				check(field.Type)
			}
		default:
		}
	}
	check(reflect.TypeFor[Report]())
}
