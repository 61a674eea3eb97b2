// What some tabs add to Lab.Tab.
Lab.kinds = {
  detect: class extends Lab.Tab {
    /** Each frame is sent only when the last is back, so a slow server drops frames and never lags. */
    async toggleCamera() {
      if (this.camera) return void (this.camera = null);
      const video = await Lab.openCamera();
      if (!video) return;
      const camera = (this.camera = { video, boxes: [], rate: 0 });
      this.edit({ model: "ssd", score: Lab.scores.ssd });
      while (this.camera === camera && Lab.active === this.name) {
        const began = performance.now();
        const frame = Lab.snapshot(video, 512);
        const reply = await this.server.camera_frame(this.ask({ frame: frame.toDataURL("image/jpeg", 0.8) }));
        if (!reply || reply.error) {
          Lab.toast(reply?.error ?? "The server cannot be reached.", "error");
          break;
        }
        if (reply.dropped) await new Promise((resolve) => setTimeout(resolve, 200));
        else camera.boxes = reply.boxes.map((found) => ({ ...found, box: found.box.map((value) => (value * video.videoWidth) / frame.width) }));
        camera.rate = 1000 / (performance.now() - began);
        this.sync();
      }
      Lab.closeCamera(video);
      if (this.camera === camera) this.camera = null;
      this.sync();
    }

    newPicture() {
      this.camera = null;
      super.newPicture();
    }
  },

  style: class extends Lab.Tab {
    pickers = [];

    onsync() {
      this.jobDependsOn(["painting", "second"], { result: "" });
      this.pickers.forEach((redraw) => redraw());
      if (this.stage) this.fetchPaintings();
      document.querySelectorAll("#style-quality label").forEach((label, index) => {
        const seconds = this.data?.estimates[index];
        label.dataset.note = seconds ? `about ${Math.max(1, Math.round(seconds))} s` : "";
      });
    }

    async fetchPaintings() {
      const tokens = [this.settings.painting, this.settings.second].filter(Boolean);
      if (String(tokens) === this.fetched) return;
      this.fetched = String(tokens);
      const paintings = await Promise.all(tokens.map((token) => Lab.describe(token)));
      if (String(tokens) !== this.fetched) return;
      this.paintings = paintings.filter(({ src }) => src);
      this.sync();
    }

    /** After a weight slider is released. */
    carryOn() {
      setTimeout(() => {
        const result = this.job?.edit?.result ?? this.settings.result;
        const from = this.running?.settings ?? this.ranWith;
        if (result && ["content_weight", "style_weight"].some((name) => from[name] !== this.settings[name])) this.start({ carry_on: true, result });
      }, 50); // by when the slider has reported its last value
    }

    /** The strip and the picture come from different runs, and neither replaces the other. */
    keep(job, seconds) {
      if (job.strip) this.job = { ...this.job, strip: job.strip };
      else super.keep({ strip: this.job?.strip, ...job }, seconds);
    }

    newPicture() {
      this.forgetJob();
      super.newPicture();
    }
  },

  finetune: class extends Lab.Tab {
    onsync() {
      this.jobDependsOn(["archive", "added", "renamed"]);
    }
  },

  gan: class extends Lab.Tab {
    get usesPicture() {
      return false;
    }

    onsync() {
      this.jobDependsOn(["cloud", "seed"]);
    }
  },
};
