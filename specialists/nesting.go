package specialists

import (
	"context"

	"orca-delegate/orcaclient"
	"orca-delegate/surface"
)

// checkNesting asks before a tab opens what newer Orca would refuse only at the Dispatch. Its limit is a setting
// that no call reveals, so the user may say that it was raised.
func (c *Coordinator) checkNesting(ctx context.Context, orca *orcaclient.Client, proof surface.Proof) error {
	if !orca.Supports(orcaclient.NestingLimit) {
		return nil
	}
	if worker, _ := orca.IsWorker(ctx, proof.Terminal); !worker { // failing that, Orca still refuses the Dispatch
		return nil
	}
	return c.needApproval("nested_worker", proof.Pane, "This coordinator is itself one of Orca's workers, and by default Orca lets no worker start another. "+
		"Leave out --supervise and --on; or has Orca's setting nestedWorkerMaxDepth been raised?")
}
