import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.*;

/** A service that keeps the records of its last KEEP requests, each of about 3 kB. A negative KEEP is a leak. */
public class Service {
    static final int keep = Integer.parseInt(System.getenv("KEEP"));
    static final Map<Integer, List<String>> kept = new HashMap<>();
    static int next;

    static List<String> remember() {
        List<String> lines = new ArrayList<>();
        next++;
        for (int i = 0; i < 10; i++) lines.add(String.valueOf(next % 10).repeat(256));
        kept.put(next, lines);
        if (keep >= 0) kept.remove(next - keep);
        return lines;
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        String[] addr = System.getenv("ADDR").split(":");
        HttpServer server = HttpServer.create(new InetSocketAddress(addr[0], Integer.parseInt(addr[1])), 128);
        server.createContext("/", exchange -> {
            byte[] body = remember().toString().getBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }
}
