package reports

import "context"

// Between returns the files that differ between two revisions of a checkout. Outside Git it knows of none.
func Between(ctx context.Context, checkout string, from, to Revision) ([]string, error) {
	if from.Tree == to.Tree || from.Tree == "" {
		return nil, nil
	}
	listed, err := diffTrees(ctx, checkout, from, to, "--name-only", "-z")
	return splitNul(listed), err
}
