package roster

import (
	"strings"
	"testing"

	"crumbs/model/outcome"
)

func TestOwners(t *testing.T) {
	staff, emailsOnly := mustRead(t, sample), mustRead(t, "id,email\n00123,ada@example.com")
	const ada, bo, stranger = "Ada@Example.com", "bo@example.com", "cy@example.com"
	track := func(author, title string) Track { return Track{AuthorEmail: author, Device: title} }
	device := func(author, name string) Track {
		return Track{AuthorEmail: author, Device: name, OneOfMany: true}
	}
	file := func(tracks ...Track) []Track { return tracks }
	flag := func(id string) Claims { return Claims{Employee: id} }
	folder := func(name string) Claims { return Claims{FromFolder: true, Folder: name} }
	nobody, inbox := Claims{}, Claims{FromFolder: true, Unattended: true}
	plain, fleet := file(track("", "Monday")), file(device(ada, "VAN-1"), device(ada, "Käfer 2"))
	none, clash := outcome.NoOwner.String(), outcome.OwnersDisagree.String()

	for _, c := range []struct {
		what   string
		roster *Roster
		claims Claims
		tracks []Track
		want   string
	}{
		{"nothing names anyone", nil, nobody, plain, none},
		{"the flag", nil, flag("9"), file(track(stranger, "a"), track(stranger, "b")), "9 9"},
		{"the flag, in the roster's spelling", staff, flag("eb-7"), plain, "Eb-7"},
		{"the flag, beyond the roster", staff, flag("9"), plain, "9"},
		{"the folder", nil, folder("00123"), plain, "00123"},
		{"the folder, in the roster's spelling", staff, folder("EB-7"), plain, "Eb-7"},
		{"a folder that was not asked for", nil, Claims{Folder: "00123"}, plain, none},
		{"a folder beyond the roster", staff, folder("123"), file(track(ada, "")), none},
		{"a listed id that looks like a date", mustRead(t, "id\n2026"), folder("2026"), plain, "2026"},
		{"no folder", staff, folder(""), file(track(ada, "")), none},
		{"no folder in the inbox", staff, inbox, file(track(ada, "")), "00123"},
		{"no folder and no match in the inbox", staff, inbox, plain, none},
		{"flag against folder", nil, Claims{Employee: "8", FromFolder: true, Folder: "9"}, plain, clash},
		{"flag against email", staff, flag("4412"), file(track(ada, "")), clash},
		{"folder against device", staff, folder("4412"), file(track("", "van-1")), clash},
		{"email against device", staff, nobody, file(device(bo, "van-1")), clash},
		{"one device, with the flag", nil, flag("9"), file(device("", "van-9"), device("", "Van-9")), "9 9"},
		{"an unlisted device that an employee exported", staff, nobody, file(device(ada, "van-9")), none},
		{"the same, with a roster of no devices", emailsOnly, nobody, file(device(ada, "van-9")), "00123"},
		{"a fleet", staff, nobody, fleet, "00123 Eb-7"},
		{"a fleet, with the flag", staff, flag("00123"), fleet, clash},
		{"a fleet, with the flag alone", nil, flag("00123"), fleet, none},
		{"a fleet, in a folder", nil, folder("00123"), fleet, none},
		{"a fleet with an unlisted device", staff, flag("00123"), file(device(ada, "van-1"), device(ada, "van-9")), none},
		{"a fleet with an unnamed device", staff, flag("00123"), file(device("", "van-1"), device("", "")), none},
		{"a converted fleet", staff, nobody, file(track("", "van-1"), track("", "Käfer 2")), clash},
		{"one matched track does not own the next", staff, nobody, file(track("", "van-1"), track("", "Monday")), none},
		{"joined authors", staff, nobody, file(track(ada, ""), track(bo, "")), "00123 Eb-7"},
		{"joined authors, with the flag alone", nil, flag("9"), file(track(ada, ""), track(bo, "")), clash},
		{"joined authors, one unlisted", staff, folder("00123"), file(track(ada, ""), track(stranger, "")), clash},
	} {
		owners, fault := c.roster.Owners(c.claims, c.tracks)
		got := strings.Join(owners, " ")
		if fault != nil {
			got += fault.Reason.String()
			if text := strings.ToLower(fault.Error()); strings.Contains(text, "@") || strings.Contains(text, "van-") {
				t.Errorf("%s: the fault quotes the file: %v", c.what, fault)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.what, got, fault, c.want)
		}
	}
}

func TestFoldersThatNameNoEmployee(t *testing.T) {
	for cause, names := range map[string]string{
		"date":           "2026-12-10|2026_12_10|2026.1.5|20261210|10.12.2026|2026|2026-12|202612|2026-12-10 08.00|export-2026-12-10",
		"email":          "ada@example.com|ada@local|ada%40example.com|ada_at_example.com|ada(at)example.de|ada.example.com",
		"cannot be used": "a:b| ",
		"":               "00123|4412|1001|2001|7|12|100123|123456|12345678|E-2026|2026-0042|e-123|W50|T1210|mark-7|dec0de|EMP20261|12-345",
	} {
		for name := range strings.SplitSeq(names, "|") {
			owners, fault := (*Roster)(nil).Owners(Claims{FromFolder: true, Folder: name}, []Track{{}})
			if cause == "" && (fault != nil || owners[0] != name) || cause != "" && (fault == nil || !strings.Contains(fault.Cause, cause)) {
				t.Errorf("%q: got %v, %v", name, owners, fault)
			}
		}
	}
}

func TestOnlyAKnownFolderOwnsAFileInAnUnattendedRun(t *testing.T) {
	staff := mustRead(t, sample)
	known := func(name string) string { return map[string]string{"e-9": "E-9"}[name] }
	for _, c := range []struct {
		folder string
		inside Inside
		want   string
	}{
		{"exports", Inside{}, ""},
		{"New folder", Inside{}, ""},
		{"E-77", Inside{}, ""},
		{"eb-7", Inside{}, "Eb-7"},
		{"e-9", Inside{Subfolder: "00123", OnDisk: true}, "E-9"},
		{"exports", Inside{Subfolder: "00123", OnDisk: true}, ""},
		{"exports", Inside{Subfolder: "00123"}, "00123"},
		{"exports", Inside{Subfolder: "E-77", NamesArchive: true}, ""},
	} {
		owners, fault := staff.Owners(Claims{FromFolder: true, Unattended: true, Folder: c.folder, Inside: c.inside, Known: known}, []Track{{}})
		if strings.Join(owners, "") != c.want || c.want == "" && !strings.Contains(fault.Fix, "--employee-pattern") {
			t.Errorf("%+v: got %q, %v", c, owners, fault)
		}
	}
}

func BenchmarkOwnersFromFolder(b *testing.B) {
	for b.Loop() {
		if _, fault := (*Roster)(nil).Owners(Claims{FromFolder: true, Folder: "E-00123"}, []Track{{Device: "Monday"}}); fault != nil {
			b.Fatal(fault)
		}
	}
}
