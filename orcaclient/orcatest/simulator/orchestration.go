package simulator

type orchestration struct{}

func (r *Runtime) terminalEnded(*terminal) {}
