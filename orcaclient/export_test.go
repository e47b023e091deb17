package orcaclient

// Runtime returns what was last learnt of the runtime, without a call.
func (c *Client) Runtime() Status { return c.facts().Runtime.Status }
