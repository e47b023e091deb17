package host

// outlastJobControl has nothing to do: Windows stops no process for using its console.
func outlastJobControl() {}
