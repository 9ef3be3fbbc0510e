import com.sun.net.httpserver.HttpServer;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Sleeps, queues for a lock, syncs a file and leaks in each request. */
public class Main {
  static final ReentrantLock LOCK = new ReentrantLock();
  static final List<Object> KEPT = new ArrayList<>();

  static void plantedSleep() { LockSupport.parkNanos(20_000_000); }

  static void plantedLock() { LOCK.lock(); }

  static void plantedSync(FileOutputStream journal) throws IOException {
    for (long began = System.nanoTime(); System.nanoTime() - began < 10_000_000;) {
      journal.write(new byte[100]);
      journal.getFD().sync();
    }
  }

  static void plantedLeak() { KEPT.add(new byte[4 << 20]); }

  public static void main(String[] args) throws IOException {
    FileOutputStream journal = new FileOutputStream("journal");
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 0);
    server.createContext("/", exchange -> {
      plantedLock();
      plantedSleep();
      plantedSync(journal);
      plantedLeak();
      LOCK.unlock();
      exchange.sendResponseHeaders(204, -1);
      exchange.close();
    });
    server.setExecutor(Executors.newFixedThreadPool(4));
    server.start();
  }
}
