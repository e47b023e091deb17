package orcaclient

import (
	"testing"
	"testing/synctest"
)

func TestWaiterGoesBeforeAHolderThatComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := slots{t.TempDir()}
		take := func() func() {
			release, err := shared.take(t.Context(), slow)
			if err != nil {
				t.Error(err)
				return func() {}
			}
			return release
		}
		for range slow.width() - 1 {
			defer take()()
		}
		release := take()
		order := make(chan string, 2)
		go func() {
			defer take()()
			order <- "waiter"
		}()
		synctest.Wait()
		release()
		defer take()()
		order <- "holder"
		if first := <-order; first != "waiter" {
			t.Errorf("the %s went first", first)
		}
	})
}
