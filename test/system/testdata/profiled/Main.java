import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** The JDK's HTTP server. CHANGE=hot adds a hot function, and wait a pause. */
public class Main {
  static final int[] PAGE = new Random(1).ints(4000).toArray();

  static long plantedChecksum() {
    long sum = 0;
    for (int i = 0; i < 40; i++) {
      int[] copy = PAGE.clone();
      Arrays.sort(copy);
      sum += copy[i];
    }
    return sum;
  }

  public static void main(String[] args) throws Exception {
    String change = System.getenv("CHANGE");
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.createContext("/", exchange -> {
      if (change.equals("hot")) plantedChecksum();
      if (change.equals("wait")) LockSupport.parkNanos(5_000_000);
      exchange.sendResponseHeaders(204, -1);
      exchange.close();
    });
    server.start();
  }
}
