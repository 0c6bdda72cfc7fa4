package review

import (
	"slices"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// A file is uploaded before the review that names it, so nobody knows yet whether it is private. In a project that has
// a private team, only its uploader sees it at first. Each review or action that names it then shows it to its own
// audience, so one public review makes it public. Other projects record neither of these events.

// FileWithheld records that the file is not public, and that the event's actor may see it because they uploaded it.
type FileWithheld struct{}

// FileAttached records that a review or an action names the file.
type FileAttached struct {
	To string `json:"to"`
}

func (FileWithheld) EventType() string { return "file.withheld" }
func (FileAttached) EventType() string { return "file.attached" }

func (FileWithheld) Describe() string {
	return "kept the file from others until a review or a result names it"
}
func (e FileAttached) Describe() string { return "showed the file to whoever may see " + e.To }

func registerFilePrivacy(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, _ FileWithheld) error {
		return store.Admit(w, e.Stream, e.Subject, e.Actor)
	})
	store.Project(schema, func(w store.Writer, e store.Event, attached FileAttached) error {
		return store.Follow(w, e.Stream, e.Subject, attached.To)
	})
	store.React(schema, hideFiles)
}

// withholdIfPrivate keeps a new upload from everybody else, if the project has a private team.
// The bytes of a private file that was erased stay private too.
func (s *Service) withholdIfPrivate(tx *store.Tx, actor policy.Actor, id string) error {
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	audience, err := store.AudienceOf(tx, tx.Stream(), id)
	if err != nil {
		return err
	}
	if actor.Sees(audience) && !slices.ContainsFunc(rules.TeamNames(), rules.IsPrivate) {
		return nil
	}
	return tx.Append(id, FileWithheld{})
}

// uploadAgain answers an upload of bytes that the project has already. Whoever sends a hidden file's bytes knows them,
// so they may name it from now on. They are answered as if it were new.
func uploadAgain(tx *store.Tx, actor policy.Actor, earlier File, name string) (file File, created bool, err error) {
	hidden, err := store.HiddenAmong(actor.View(tx), tx.Stream(), earlier.ID)
	if err != nil {
		return File{}, false, err
	}
	if !hidden[earlier.ID] {
		return earlier, false, nil
	}
	earlier.Name = name
	return earlier, true, tx.Append(earlier.ID, FileWithheld{})
}

// AttachFiles shows uploads to whoever may see the review or action that names them. private says whether that owner is
// private. It passes over a file that the actor may not see, or naming one would be a way to read it.
func AttachFiles(tx *store.Tx, actor policy.Actor, owner string, private bool, files []string) error {
	for _, id := range files {
		_, found, err := FindFile(actor.View(tx), tx.Stream(), id)
		if err != nil {
			return err
		}
		restricted, attached, err := store.Following(tx, tx.Stream(), id, owner)
		if err != nil {
			return err
		}
		if !found || attached || (!restricted && !private) {
			continue
		}
		if err := tx.AppendAs(store.SystemActor, id, FileAttached{To: owner}); err != nil {
			return err
		}
	}
	return nil
}

// hideFiles is for a review that turns private after it was asked. Its files may date from a time when the project had
// no private team, and then they follow no review yet.
func hideFiles(tx *store.Tx, e store.Event, routed Routed) error {
	if !routed.Private {
		return nil
	}
	detail, err := ReadDetail(tx, tx.Stream(), e.Subject)
	if err != nil {
		return err
	}
	return AttachFiles(tx, policy.LocalActor(tx.Stream()), e.Subject, true, detail.Content.Uploads())
}
