package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"crumbs/pipeline/backfill"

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

// The first line of progress comes early, to show that the work has begun.
const (
	firstProgressLine = 5 * time.Second
	progressLineEvery = 30 * time.Second
)

// backfillMeter shows progress as a bar on a terminal, and otherwise in the log.
type backfillMeter struct {
	progress
	log *slog.Logger

	began, nextLine time.Time
	doneBefore      int64 // by earlier runs, so it says nothing of the speed
}

func (a *app) newBackfillMeter() (m *backfillMeter, err error) {
	m = &backfillMeter{progress: a.newProgress()}
	logging := *a
	if m.bar != nil {
		logging.stderr = m.screen // above the bar
	}
	m.log, err = logging.newLog("text")
	return m, err
}

func (m *backfillMeter) show(p backfill.Progress) {
	now := time.Now()
	if m.began.IsZero() {
		m.began, m.nextLine, m.doneBefore = now, now.Add(firstProgressLine), p.DoneBytes
	}
	done := max(p.DoneBytes-m.doneBefore, 0)
	if m.bar != nil {
		m.bar.SetTotal(p.TotalBytes-m.doneBefore, false)
		m.bar.SetCurrent(done)
		return
	}
	if now.Before(m.nextLine) {
		return
	}
	m.nextLine = now.Add(progressLineEvery)
	figures := []any{"doneMB", p.DoneBytes / 1e6, "totalMB", p.TotalBytes / 1e6, "workers", p.Workers}
	if p.Listing {
		figures = append(figures, "stillListing", true)
	} else if done > 0 {
		left := now.Sub(m.began).Seconds() * float64(p.TotalBytes-p.DoneBytes) / float64(done)
		figures = append(figures, "done", fmt.Sprintf("%d%%", 100*p.DoneBytes/max(p.TotalBytes, 1)), "left", duration(int64(left)))
	}
	m.log.Info("progress", figures...)
}
