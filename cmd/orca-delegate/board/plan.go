package board

type plan struct{}

func (plan) lines() []string { return graph(nil) }
