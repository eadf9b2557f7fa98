package main

import (
	"context"
	"os"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"crumbs/pipeline/inputs"
)

// progress is a bar of input bytes on a terminal, and nothing elsewhere.
type progress struct {
	screen *mpb.Progress
	bar    *mpb.Bar
}

func (a *app) newProgress() progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return progress{}
	}
	screen := mpb.New(mpb.WithOutput(os.Stderr))
	return progress{screen, screen.AddBar(0, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Counters(decor.SizeB1000(0), "% .1f / % .1f")),
		mpb.AppendDecorators(decor.Percentage(decor.WCSyncSpace), decor.AverageETA(decor.ET_STYLE_GO, decor.WCSyncSpace), decor.Name(" left")))}
}

// startProgress sums the inputs' sizes while the import is already running.
func (a *app) startProgress(ctx context.Context, paths []string) progress {
	p := a.newProgress()
	if p.bar != nil {
		go func() {
			var total int64
			for input := range inputs.Walk(ctx, paths, new(error)) {
				if total += input.Size; ctx.Err() != nil {
					return
				}
			}
			p.bar.SetTotal(total, false)
		}()
	}
	return p
}

func (p progress) add(bytes int64) {
	if p.bar != nil {
		p.bar.IncrInt64(bytes)
	}
}

func (p progress) stop() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.screen.Wait()
	}
}
