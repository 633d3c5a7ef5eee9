package plugin

import (
	"cmp"
	"context"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/thresher-sql/thresher/arrowio"
	"github.com/thresher-sql/thresher/arrowio/encode"
	"github.com/thresher-sql/thresher/arrowio/ipcread"
	"github.com/thresher-sql/thresher/arrowio/scan"
	"github.com/thresher-sql/thresher/arrowio/storage"
	"github.com/thresher-sql/thresher/eval/query"
	"github.com/thresher-sql/thresher/plugin/stepv1"
)

// protocolOptions keep the JSON that released hosts and steps exchange. Null and [] differ for an option,
// and a caller's settings may rely on v1's rules for omitempty and durations.
var protocolOptions = jsonv1.DefaultOptionsV1()

// Config selects and configures a step.
type Config struct {
	// Program is a path, or a name to find beside this program or on PATH. The default is [DefaultProgram].
	Program string
	// SHA256, if set, is the checksum that the program must have, in hexadecimal.
	SHA256 string
	// Name and Source name the step and its input, in titles.
	Name, Source string
	// Settings become a JSON object. Thresher's step accepts the keys of a step in a pipeline file.
	Settings any
	// Directory is the base of relative paths in Settings.
	Directory string
	Outputs   []Wish
	// Progress, if set, receives the number of bytes of input files that the step has read.
	Progress func(done, total int64)
	// Report, if set, receives the step's messages for the user.
	Report func(message string)
}

// Run is one run of a step. Its context bounds every call, and ends the step's process.
type Run struct {
	ctx     context.Context
	config  Config
	process process
	stop    func()
	stream  stepv1.Step_RunClient
	ready   *stepv1.Ready
	// responses carries every message except progress. It is closed after receiveError is set.
	responses    chan *stepv1.StepMessage
	receiveError error
	sendMutex    sync.Mutex
	sentRowCount int64
}

// Start starts the step's program, over mutual TLS on a private socket, and waits until it has
// validated its settings. The caller must close the run.
func Start(ctx context.Context, config Config) (*Run, error) {
	settings, err := json.Marshal(config.Settings, protocolOptions)
	if err != nil {
		return nil, err
	}
	configure := &stepv1.Configure{
		Name:     config.Name,
		Source:   strings.ToValidUTF8(config.Source, "?"),
		Settings: string(settings),
		Folder:   config.Directory,
	}
	for _, output := range config.Outputs {
		format := cmp.Or(output.Format, string(encode.ArrowStream))
		configure.Outputs = append(configure.Outputs, &stepv1.Output{Name: output.Name, Format: format, Settings: string(output.Settings)})
	}
	call, cancelCall := context.WithCancel(ctx)
	r := &Run{ctx: ctx, config: config, responses: make(chan *stepv1.StepMessage)}
	r.stop = sync.OnceFunc(func() {
		cancelCall()
		r.process.stop()
	})
	client, err := r.process.start(ctx, cmp.Or(config.Program, DefaultProgram), config.SHA256)
	if err == nil {
		r.stream, err = client.Run(call)
	}
	if err != nil {
		r.Close()
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w%s", err, r.process.stderr.formatForError()))
	}
	go r.receiveLoop(call)
	_ = r.stream.Send(&stepv1.HostMessage{Body: &stepv1.HostMessage_Configure{Configure: configure}}) // the response reports any failure
	response, err := r.receive()
	r.process.removeSocket() // the connection is open, and a killed host could not remove it later
	r.ready = response.GetReady()
	if r.ready == nil {
		r.Close()
		return nil, cmp.Or(err, errOutOfOrder)
	}
	return r, nil
}

// Close ends the step's process.
func (r *Run) Close() { r.stop() }

// receiveLoop reads while the host writes, so that progress cannot fill the window and stall both.
func (r *Run) receiveLoop(call context.Context) {
	defer close(r.responses)
	for r.receiveError == nil {
		var message *stepv1.StepMessage
		message, r.receiveError = r.stream.Recv()
		switch {
		case r.receiveError != nil:
		case message.GetProgress() == nil:
			select {
			case r.responses <- message:
			case <-call.Done():
			}
		case message.GetProgress().GetMessage() != "":
			if r.config.Report != nil {
				r.config.Report(message.GetProgress().GetMessage())
			}
		case r.config.Progress != nil:
			r.config.Progress(message.GetProgress().GetDoneBytes(), message.GetProgress().GetTotalBytes())
		}
	}
}

func (r *Run) receive() (*stepv1.StepMessage, error) {
	if message, open := <-r.responses; open {
		return message, nil
	}
	r.Close()
	failure := status.Convert(r.receiveError)
	switch {
	case r.ctx.Err() != nil:
		return nil, context.Cause(r.ctx)
	case errors.Is(r.receiveError, io.EOF):
		return nil, errors.New("the plugin closed the call without finishing")
	case failure.Code() == codes.Unavailable:
		return nil, fmt.Errorf("the plugin stopped before it finished%s", r.process.describeExit())
	case failure.Code() == codes.Unimplemented:
		return nil, fmt.Errorf("the plugin does not implement version %d of Thresher's protocol: %s", Version, failure.Message())
	default:
		return nil, errors.New(failure.Message())
	}
}

// stepError is an error reported by the step, which must not be attributed to the file being read.
type stepError struct{ error }

func (r *Run) send(message *stepv1.HostMessage) error {
	if r.stream.Send(message) == nil {
		return nil
	}
	_, err := r.receive()
	return stepError{error: cmp.Or(err, errors.New("the plugin responded before the end of the input"))}
}

func (r *Run) getScanSpec() (spec scan.Spec) {
	for _, column := range r.ready.GetColumns() {
		spec.Columns = append(spec.Columns, scan.Column{Name: column.GetName(), Role: scan.Role(column.GetRole())})
	}
	return spec
}

// maxRecordLength bounds the memory that one batch takes in the step.
const maxRecordLength = 64 << 10

// Send sends a record of any size, and blocks under backpressure. Only the columns that the step reads
// are sent. All records of a run must have one schema.
func (r *Run) Send(record arrow.RecordBatch) error {
	record, err := r.getScanSpec().SelectColumns(record)
	if err != nil {
		return err
	}
	defer record.Release()
	r.sendMutex.Lock()
	defer r.sendMutex.Unlock()
	for start := int64(0); err == nil && start < max(1, record.NumRows()); start += maxRecordLength {
		part := record.NewSlice(start, min(start+maxRecordLength, record.NumRows()))
		err = r.sendBatch(&stepv1.Batch{FirstRow: r.sentRowCount + 1}, part)
		r.sentRowCount += part.NumRows()
		part.Release()
	}
	return err
}

// SendAll sends every record of a reader.
func (r *Run) SendAll(records array.RecordReader) (err error) {
	for err == nil && records.Next() {
		err = r.Send(records.RecordBatch())
	}
	return cmp.Or(err, records.Err())
}

func (r *Run) sendBatch(header *stepv1.Batch, record arrow.RecordBatch) error {
	if err := r.send(&stepv1.HostMessage{Body: &stepv1.HostMessage_Batch{Batch: header}}); err != nil {
		return err
	}
	send := chunkSender(func(chunk *stepv1.Chunk) error {
		return r.send(&stepv1.HostMessage{Body: &stepv1.HostMessage_Chunk{Chunk: chunk}})
	})
	err := send.sendStream(func(w io.Writer) error {
		stream := ipc.NewWriter(w, ipc.WithSchema(record.Schema()))
		return cmp.Or(stream.Write(record), stream.Close())
	})
	return unwrapStepError(err)
}

func unwrapStepError(err error) error {
	if stepErr, isStepError := errors.AsType[stepError](err); isStepError {
		return stepErr
	}
	return err
}

// Read sends an entire source, such as the result of [arrowio.Find]. Files are sent as paths if the step
// can read them. Other input is read here and sent in batches.
func (r *Run) Read(source scan.Source) error {
	if files, areFiles := source.(*arrowio.Files); areFiles && r.canSendPaths(files) {
		return r.sendPaths(files)
	}
	sink := func(batch *scan.Batch) error {
		r.sendMutex.Lock()
		defer r.sendMutex.Unlock()
		origin := batch.Origin
		header := &stepv1.Batch{
			File:     []byte(origin.File),
			Lines:    origin.CountsLines,
			FirstRow: origin.FirstRow,
			Rows:     origin.ListRowNumbers(batch.Len),
		}
		return r.sendBatch(header, batch.ToRecord())
	}
	return unwrapStepError(source.Scan(r.ctx, r.getScanSpec(), func() scan.Sink { return sink }))
}

func (r *Run) canSendPaths(files *arrowio.Files) bool {
	request := files.GetSettings().Request
	lacksStage := request.Has(query.FilterOption) && !r.ready.GetAppliesFilters() || request.AddsColumns() && !r.ready.GetAddsColumns()
	if !r.ready.GetReadsPaths() || !files.CanReopen() || lacksStage {
		return false
	}
	// Such a path names another file in each process.
	isDescriptor := func(path string) bool {
		return path == storage.StandardInput || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/self/")
	}
	hasDescriptor := slices.ContainsFunc(append(files.ListPaths(), request.Get(query.LabelsOption)), isDescriptor)
	return !hasDescriptor && (r.ready.GetScansFiles() || files.ArePlainPaths() && files.IsColumnar())
}

func (r *Run) sendPaths(files *arrowio.Files) error {
	const maxPathsPerMessage = 500
	settings, err := json.Marshal(files.GetSettings(), protocolOptions)
	names := files.Names // the step reads a table's log, or lists a store, again
	if files.ArePlainPaths() {
		names = files.ListPaths()
	}
	for subset := range slices.Chunk(names, maxPathsPerMessage) {
		paths := &stepv1.Paths{Settings: string(settings)}
		for _, path := range subset {
			paths.Paths = append(paths.Paths, []byte(path))
		}
		if err == nil {
			err = r.send(&stepv1.HostMessage{Body: &stepv1.HostMessage_Paths{Paths: paths}})
		}
	}
	return err
}

// Output is a result, to be read while it arrives.
type Output struct {
	Name, Format string
	io.Reader
}

// Each visits the records of an output that is an Arrow stream. A record is valid during its visit.
func (o Output) Each(visit func(arrow.RecordBatch) error) error {
	return ipcread.ReadStream(o, visit)
}

// Finish ends the input, passes each output to visit, and returns the verdicts. A failed gate is not an
// error. If the error is not nil, the outputs may be incomplete.
func (r *Run) Finish(visit func(Output) error) (verdicts Verdicts, err error) {
	if err := r.send(&stepv1.HostMessage{Body: &stepv1.HostMessage_End{End: &stepv1.End{}}}); err != nil {
		return nil, err
	}
	pendingOutputs := slices.Clone(r.config.Outputs)
	for err == nil {
		var message *stepv1.StepMessage
		message, err = r.receive()
		switch {
		case err != nil:
		case message.GetEnd() != nil && len(pendingOutputs) > 0:
			err = fmt.Errorf("the plugin did not send the output %q", pendingOutputs[0].Name)
		case message.GetEnd() != nil:
			return verdicts, nil
		case message.GetOutput() != nil:
			pendingOutputs = slices.DeleteFunc(pendingOutputs, func(w Wish) bool { return w.Name == message.GetOutput().GetName() })
			err = r.receiveOutput(message.GetOutput(), visit)
		case message.GetVerdicts() == nil:
			err = errOutOfOrder
		}
		for _, v := range message.GetVerdicts().GetVerdicts() {
			verdict := Verdict{
				Gate:   v.GetGate(),
				Group:  v.GetGroup(),
				Status: Status(v.GetStatus()),
				Value:  v.Value,
				Limit:  v.Limit,
				Note:   v.GetNote(),
			}
			if !slices.Contains([]Status{Pass, Warn, Unjudged}, verdict.Status) {
				verdict.Status = Fail
			}
			verdicts = append(verdicts, verdict)
		}
	}
	return nil, err
}

func (r *Run) receiveOutput(header *stepv1.Output, visit func(Output) error) (err error) {
	chunks := &chunkReader{
		receive: func() (*stepv1.Chunk, error) {
			message, err := r.receive()
			return message.GetChunk(), err
		},
	}
	if visit != nil {
		err = visit(Output{Name: header.GetName(), Format: header.GetFormat(), Reader: chunks})
	}
	if err == nil {
		_, err = io.Copy(io.Discard, chunks)
	}
	return cmp.Or(chunks.err, err)
}
