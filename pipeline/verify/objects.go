package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/pg"
)

func (c *check) findChangedObjects(ctx context.Context) error {
	changed, err := c.db.ChangedObjects(ctx)
	if errors.Is(err, pg.ErrNoReference) {
		c.Unchecked = err.Error()
		return nil
	} else if err != nil {
		return err
	}
	var first []pg.ChangedObject
	for _, change := range changed {
		object, how := change.Object(), "was changed"
		if change.Want == nil {
			how = "was added"
		} else if change.Have == nil && object.Kind != "statistics target" {
			how = "was removed"
		}
		c.found(ledger.ObjectsChanged, "%s %s by hand", redact.Printable(nameOf(object)), how)
		if object.IsConstraint() && change.Want != nil {
			c.constraints = append(c.constraints, change)
		} else {
			first = append(first, change)
		}
	}
	if len(first) > 0 {
		c.tryRepair(func(ctx context.Context) error { return c.reinstall(ctx, first) },
			"reinstall crumbs' own database objects, and drop those that were added to its tables (%d)", len(first))
	}
	return nil
}

// planConstraints comes after the repair of rows, since an edited row may violate a
// constraint.
func (c *check) planConstraints(context.Context) error {
	if len(c.constraints) > 0 {
		c.tryRepair(func(ctx context.Context) error { return c.reinstall(ctx, c.constraints) }, "reinstall crumbs' constraints (%d)", len(c.constraints))
	}
	return nil
}

// reinstall does all that it can, and gives the first error.
func (c *check) reinstall(ctx context.Context, changed []pg.ChangedObject) (first error) {
	note := func(name string, err error) {
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("%s: %w", redact.Printable(name), err))
		}
	}
	analyzed := map[string]bool{}
	for _, change := range changed {
		object := change.Object()
		note(nameOf(object), c.db.ReinstallObject(ctx, change))
		if object.Kind == "statistics target" {
			analyzed[object.Table] = true
		}
	}
	for _, table := range slices.Sorted(maps.Keys(analyzed)) {
		note(table, c.db.ClearStatistics(ctx, table, lockWait))
	}
	return first
}

func nameOf(object pg.Object) string {
	name := strings.TrimSpace("the " + object.Kind + " " + object.Name)
	if object.Table != "" {
		name += " of crumbs." + object.Table
	}
	return name
}

func (c *check) findSecretGrants(ctx context.Context) error {
	grants, err := c.db.SecretGrants(ctx)
	c.foundExposures(ledger.SecretsGranted, grants)
	return err
}

func (c *check) findCopies(ctx context.Context) error {
	copies, err := c.db.Copies(ctx)
	c.foundExposures(ledger.CopiesMade, copies)
	return err
}

func (c *check) findForeignPublications(ctx context.Context) error {
	publications, err := c.db.ForeignPublications(ctx)
	c.foundExposures(ledger.ForeignPublication, publications)
	return err
}

func (c *check) foundExposures(code ledger.FaultCode, exposures []pg.Exposure) {
	for _, exposure := range exposures {
		c.found(code, "%s", redact.Printable(exposure.What))
		c.tryRepair(func(ctx context.Context) error { return c.db.RepairExposure(ctx, exposure) }, "%s", redact.Printable(exposure.Repair))
	}
}
