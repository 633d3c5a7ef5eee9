package plugin

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/predicate"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/internal/parallel"
	"github.com/thresher-sql/thresher/plugin/stepv1"
)

// Step is one run of a step. It validates the call's settings, reads its rows from [Call.Input], writes
// each requested output, and returns its verdicts.
type Step func(ctx context.Context, call *Call) (Verdicts, error)

// Serve makes the program a plugin. It returns when the host has finished with it, and ends the
// process if the host dies.
func Serve(step Step) { ServeWithFilters(step, nil) }

// EngineFactory returns the engine for the SQL of filters and derived columns, and a function that closes it.
type EngineFactory func(ctx context.Context, directory string, settings arrowio.Settings) (predicate.Engine, func() error)

// IsStartedByHost reports whether this process was started as a plugin.
func IsStartedByHost() bool { return os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue }

// ServeWithFilters is [Serve] for a program that can evaluate SQL, and so reads filtered files itself.
func ServeWithFilters(step Step, newEngine EngineFactory) {
	if descriptor, err := strconv.Atoi(os.Getenv(hostPipeVariable)); err == nil {
		go exitWhenHostExits(os.NewFile(uintptr(descriptor), "host pipe"))
	}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         goplugin.PluginSet{"step": &service{server: server{step: step, newEngine: newEngine}}},
		Logger:          hclog.NewNullLogger(),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.StaticStreamWindowSize(flowControlWindow), grpc.StaticConnWindowSize(flowControlWindow),
				grpc.WriteBufferSize(256<<10), grpc.ReadBufferSize(256<<10))...)
		},
	})
}

func exitWhenHostExits(hostPipe *os.File) {
	_, _ = io.Copy(io.Discard, hostPipe)
	if directory := os.Getenv(goplugin.EnvUnixSocketDir); directory != "" {
		sockets, _ := filepath.Glob(filepath.Join(directory, "plugin*"))
		for _, path := range append(sockets, directory) {
			_ = os.Remove(path)
		}
	}
	os.Exit(2)
}

type server struct {
	stepv1.UnimplementedStepServer
	step      Step
	newEngine EngineFactory
}

func (s server) Run(stream stepv1.Step_RunServer) (err error) {
	defer parallel.RecoverPanic(&err)
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	configure := first.GetConfigure()
	if configure == nil {
		return errOutOfOrder
	}
	call := &Call{
		Name:      configure.GetName(),
		Source:    configure.GetSource(),
		Settings:  []byte(configure.GetSettings()),
		Directory: configure.GetFolder(),
		stream:    stream,
		newEngine: s.newEngine,
	}
	for _, o := range configure.GetOutputs() {
		call.Outputs = append(call.Outputs, Wish{Name: o.GetName(), Format: o.GetFormat(), Settings: []byte(o.GetSettings())})
	}
	verdicts, err := s.step(stream.Context(), call)
	for _, closeEngine := range slices.Backward(call.engineClosers) {
		err = cmp.Or(err, closeEngine())
	}
	if err != nil {
		return err
	}
	for subset := range slices.Chunk(verdicts, 200) {
		message := new(stepv1.Verdicts)
		for _, v := range subset {
			message.Verdicts = append(message.Verdicts, &stepv1.Verdict{
				Gate:   truncateText(v.Gate),
				Group:  truncateText(v.Group),
				Status: string(v.Status),
				Value:  v.Value,
				Limit:  v.Limit,
				Note:   truncateText(v.Note),
			})
		}
		if err := call.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Verdicts{Verdicts: message}}); err != nil {
			return err
		}
	}
	return call.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_End{End: &stepv1.End{}}})
}

// truncateText limits text to a short, valid UTF-8 string, as protocol messages require.
func truncateText(text string) string { return strings.ToValidUTF8(text[:min(len(text), 2000)], "�") }

// Call is a host's request to a step.
type Call struct {
	Name, Source string
	// Settings is a JSON object.
	Settings []byte
	// Directory is the base of relative paths in Settings.
	Directory string
	Outputs   []Wish

	stream           stepv1.Step_RunServer
	newEngine        EngineFactory
	engineClosers    []func() error
	sendMutex        sync.Mutex
	lastProgressTime time.Time
}

func (c *Call) send(message *stepv1.StepMessage) error {
	c.sendMutex.Lock()
	defer c.sendMutex.Unlock()
	return c.stream.Send(message)
}

func (c *Call) sendProgress(done, total int64) {
	c.sendMutex.Lock()
	defer c.sendMutex.Unlock()
	if time.Since(c.lastProgressTime) > 100*time.Millisecond {
		c.lastProgressTime = time.Now()
		_ = c.stream.Send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Progress{Progress: &stepv1.Progress{DoneBytes: done, TotalBytes: total}}})
	}
}

// Input tells the host that the settings are valid and which columns to send, and waits for the input
// to begin. The source can be scanned once. A threads of 0 means one for each core.
func (c *Call) Input(columns []scan.Column, threads int) (scan.Source, error) {
	ready := &stepv1.Ready{ReadsPaths: true, ScansFiles: true, AppliesFilters: c.newEngine != nil, AddsColumns: c.newEngine != nil}
	for _, column := range columns {
		ready.Columns = append(ready.Columns, &stepv1.Column{Name: column.Name, Role: string(column.Role)})
	}
	if err := c.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Ready{Ready: ready}}); err != nil {
		return nil, err
	}
	message, err := c.receive()
	var paths []string
	encodedSettings := cmp.Or(message.GetPaths().GetSettings(), "{}")
	for ; message.GetPaths() != nil; message, err = c.receive() {
		for _, path := range message.GetPaths().GetPaths() {
			paths = append(paths, string(path))
		}
	}
	switch {
	case err != nil:
		return nil, err
	case paths == nil:
		return &batchSource{call: c, next: message, threads: threads}, nil
	case message.GetEnd() == nil:
		return nil, errOutOfOrder
	}
	var settings arrowio.Settings
	if err := json.Unmarshal([]byte(encodedSettings), &settings, protocolOptions); err != nil {
		return nil, err
	}
	files, err := c.FindFiles(paths, settings)
	if err != nil {
		return nil, err
	}
	files.Threads = threads
	files.Progress = c.sendProgress
	files.Report = func(message string) { // a broken stream fails the step's next message
		_ = c.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Progress{Progress: &stepv1.Progress{Message: message}}})
	}
	return files, nil
}

// FindFiles is [arrowio.Find] with settings, whose filter may use the program's engine.
func (c *Call) FindFiles(names []string, settings arrowio.Settings) (*arrowio.Files, error) {
	files, err := arrowio.FindVersion(settings.Request, names...)
	if err != nil {
		return nil, err
	}
	var engine predicate.Engine
	if c.newEngine != nil {
		var closeEngine func() error
		engine, closeEngine = c.newEngine(c.stream.Context(), c.Directory, settings)
		c.engineClosers = append(c.engineClosers, closeEngine)
	}
	return files, files.Configure(settings, engine)
}

// Output sends the host what a function writes.
func (c *Call) Output(name, format string, write func(io.Writer) error) error {
	if err := c.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Output{Output: &stepv1.Output{Name: name, Format: format}}}); err != nil {
		return err
	}
	return chunkSender(func(chunk *stepv1.Chunk) error {
		return c.send(&stepv1.StepMessage{Body: &stepv1.StepMessage_Chunk{Chunk: chunk}})
	}).sendStream(write)
}
