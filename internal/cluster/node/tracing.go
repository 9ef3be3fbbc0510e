package node

import (
	"context"
	"fmt"
	"os"
	"strings"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	metricnoop "go.opentelemetry.io/otel/metric/noop"
	semconv "go.opentelemetry.io/otel/semconv/v1.37.0"
)

// Tracing makes a process's spans. The zero value makes none, and adds nothing to gRPC calls.
type Tracing struct {
	provider *sdktrace.TracerProvider
}

// NewTracing records spans only beneath a sampled parent. Heartbeats, watches
// and health checks have none, so they leave no spans.
func NewTracing(options ...sdktrace.TracerProviderOption) Tracing {
	sampler := sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.NeverSample()))
	return Tracing{sdktrace.NewTracerProvider(append([]sdktrace.TracerProviderOption{sampler}, options...)...)}
}

// tracingFromEnv exports over OTLP/gRPC when an endpoint is set, and is off
// otherwise. OTEL_SERVICE_NAME overrides the role as the service's name.
func tracingFromEnv(ctx context.Context, role string) (Tracing, error) {
	if os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "" && os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		return Tracing{}, nil
	}
	res, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName(role)), resource.WithFromEnv())
	if err != nil {
		return Tracing{}, fmt.Errorf("reading OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := otlptracegrpc.New(ctx)
	if err != nil {
		return Tracing{}, fmt.Errorf("starting the span exporter: %w", err)
	}
	return NewTracing(sdktrace.WithResource(res), sdktrace.WithBatcher(exporter)), nil
}

// Tracer returns the tracer for the process's own spans.
func (t Tracing) Tracer() trace.Tracer {
	if t.provider == nil {
		return noop.Tracer{}
	}
	return t.provider.Tracer("cluster")
}

// StartServerSpan starts a span beneath the traceparent of the incoming call.
func (t Tracing) StartServerSpan(ctx context.Context, name string) (context.Context, trace.Span) {
	if values := metadata.ValueFromIncomingContext(ctx, "traceparent"); t.provider != nil && len(values) > 0 {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": values[0]})
	}
	return t.Tracer().Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
}

// ServerSpans gives each unary call a span that ends before the answer is
// sent. otelgrpc's server span ends after that, so on a busy machine it overlaps
// the caller's next call and drops off the critical path.
func (t Tracing) ServerSpans() []grpc.ServerOption {
	if t.provider == nil {
		return nil
	}
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(
		func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			ctx, span := t.StartServerSpan(ctx, strings.TrimPrefix(info.FullMethod, "/"))
			response, err := handle(ctx, request)
			EndSpan(span, err)
			return response, err
		})}
}

// ClientSpans gives outgoing calls a client span and a traceparent.
func (t Tracing) ClientSpans() []grpc.DialOption {
	if t.provider == nil {
		return nil
	}
	return []grpc.DialOption{grpc.WithStatsHandler(otelgrpc.NewClientHandler(
		otelgrpc.WithTracerProvider(t.provider),
		otelgrpc.WithMeterProvider(metricnoop.NewMeterProvider()),
		otelgrpc.WithPropagators(propagation.TraceContext{}),
	))}
}

// EndSpan ends a span, as failed if err is not nil.
func EndSpan(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

func (t Tracing) flush(ctx context.Context) error {
	if t.provider == nil {
		return nil
	}
	return t.provider.Shutdown(ctx)
}
