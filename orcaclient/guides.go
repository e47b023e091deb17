package orcaclient

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"orca-delegate/receipts/problem"
)

// The guides that discovery fetches. Orca's other guides are fetched on first use.
const (
	GuideCLI           = "orca-cli"
	GuideOrchestration = "orchestration"
)

// guide is one cached topic.
type guide struct {
	Markdown   string            `json:"markdown"`
	References map[string]string `json:"references,omitempty"`
}

// Guide returns a guide's Markdown, or with a reference's name that reference's. It works while Orca is down.
func (c *Client) Guide(ctx context.Context, name, reference string) (string, error) {
	found, err := c.loadGuide(ctx, name)
	if err != nil || reference == "" {
		return found.Markdown, err
	}
	reference = referenceName(reference)
	if markdown, ok := found.References[reference]; ok {
		return markdown, nil
	}
	names := slices.Sorted(maps.Keys(found.References))
	choice := "this Orca's guide is all in one piece"
	if len(names) > 0 {
		choice = "it has " + strings.Join(names, ", ")
	}
	return "", notSent(problem.Input("reference_unknown", "the guide %s has no reference %q: %s%s", name, reference, choice, problem.Suggest(reference, names)).Then("guide", name))
}

// References names a guide's conditional references; older Orca has none.
func (c *Client) References(ctx context.Context, name string) ([]string, error) {
	found, err := c.loadGuide(ctx, name)
	return slices.Sorted(maps.Keys(found.References)), err
}

func referenceName(reference string) string {
	return strings.TrimSuffix(strings.TrimPrefix(reference, "references/"), ".md")
}

func guideFile(name string) string { return fmt.Sprintf("guide-%x.json", name) }

func (c cache) dropGuides() error {
	entries, _ := os.ReadDir(c.dir) // no folder, no guides
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "guide-") {
			if err := os.RemoveAll(filepath.Join(c.dir, entry.Name())); err != nil {
				return unwritable(err)
			}
		}
	}
	return nil
}

func (c *Client) loadGuide(ctx context.Context, name string) (guide, error) {
	known := c.facts()
	var found guide
	switch {
	case known.PreGuide:
		return found, known.lacks("guides")
	case name == "" || len(name) > 64 || strings.HasPrefix(name, "-"):
		return found, notSent(problem.Input("guide_unknown", "%q is no guide's name; try %s or %s", name, GuideCLI, GuideOrchestration).Then("guide", GuideCLI))
	case c.cache.load(guideFile(name), &found):
		return found, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var err error
	if found.Markdown, err = c.fetchMarkdown(ctx, name); err == nil {
		err = c.completeGuide(ctx, known, name, &found)
	} else if cause := problem.From(err).Unwrap(); problem.Is(cause, "invalid_argument") {
		err = notSent(problem.Input("guide_unknown", "%w", problem.From(cause)).Then("guide", GuideCLI))
	}
	return found, err
}

func (c *Client) fetchMarkdown(ctx context.Context, name string, flags ...string) (string, error) {
	var fetched guide
	if err := c.fetch(ctx, &fetched, append([]string{"skills", "get", name}, flags...)...); err != nil {
		return "", err
	}
	if fetched.Markdown == "" {
		return "", failed(NotSent, "orca_discovery_failed", "%s gave an empty guide for %s", c.exe.path, name)
	}
	return fetched.Markdown, nil
}

// completeGuide adds the references, where this Orca has them, and caches the whole.
func (c *Client) completeGuide(ctx context.Context, known digest, name string, into *guide) error {
	var list struct {
		References []string `json:"references"`
	}
	if known.supports(GuideReferences) {
		if err := c.fetch(ctx, &list, "skills", "get", name, "--references"); err != nil {
			return err
		}
	}
	texts := make([]string, len(list.References))
	var fetching errgroup.Group
	fetching.SetLimit(4)
	for i, reference := range list.References {
		fetching.Go(func() (err error) {
			texts[i], err = c.fetchMarkdown(ctx, name, "--reference="+reference)
			return err
		})
	}
	if err := fetching.Wait(); err != nil {
		return err
	}
	into.References = make(map[string]string, len(texts))
	for i, reference := range list.References {
		into.References[referenceName(reference)] = texts[i]
	}
	return c.cache.store(guideFile(name), into)
}
